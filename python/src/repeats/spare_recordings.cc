#include "repeats/spare_recordings.h"

#include "fusing/recording.h"

namespace restride::python {

uint64_t SpareRecordings::label_of(const CallArguments& arguments) {
  constexpr size_t kArgumentsSeen = 4;
  uint64_t label = 0;
  for (PyObject* argument :
       arguments.positional.first(std::min(arguments.positional.size(), kArgumentsSeen))) {
    if (is_list_or_tuple(argument) && Py_SIZE(argument) > 0) argument = items_of(argument)[0];
    if (!PyArray_CheckExact(argument)) continue;
    PyArrayObject* array = as_ndarray(argument);
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) label = label * 1000003 + PyArray_DIM(array, axis);
  }
  return label;
}

/// A new label takes over the place, and the memory, of the oldest.
SpareRecordings::Spare& SpareRecordings::place_of(uint64_t label) {
  for (Spare& spare : spares_) {
    if (spare.label == label) return spare;
  }
  Spare& spare = spares_[oldest_++ % spares_.size()];
  spare.label = label;
  return spare;
}

std::shared_ptr<Recording> SpareRecordings::take(uint64_t label) {
  std::shared_ptr<Recording> recording = std::move(place_of(label).recording);
  if (!recording) return std::make_shared<Recording>(Recording::Mode::fuse);
  recording->reopen();
  return recording;
}

void SpareRecordings::give_back(uint64_t label, std::shared_ptr<Recording> recording) {
  if (recording.use_count() > 1) return recording->drop_tape();
  place_of(label).recording.swap(recording);
}

}  // namespace restride::python
