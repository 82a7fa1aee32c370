#include "repeats/spare_recordings.h"

#include "fusing/recording.h"

namespace restride::python {
namespace {

/// More tapes are kept while they are short, which is also when recording is much of a call.
constexpr size_t kMaxLongTapes = 4;
constexpr size_t kMaxShortTapes = 64;
constexpr size_t kShortTapeBytes = size_t{256} << 10;

/// Empty unless it takes no Python code.
Ints quick_shape_of(nb::handle object) {
  if (PyArray_CheckExact(object.ptr()))
    return Ints(PyArray_DIMS(as_ndarray(object)), PyArray_NDIM(as_ndarray(object)));
  const Kind* kind = kind_of(object);
  DLTensor tensor;
  return kind && kind->exchange && kind->exchange->locate(object, tensor) ? Ints(tensor.shape, tensor.ndim)
                                                                          : Ints();
}

}  // namespace

uint64_t SpareRecordings::label_of(const CallArguments& arguments) {
  constexpr size_t kArgumentsSeen = 4;
  uint64_t label = 0;
  for (PyObject* argument :
       arguments.positional.first(std::min(arguments.positional.size(), kArgumentsSeen))) {
    if (is_list_or_tuple(argument) && Py_SIZE(argument) > 0) argument = items_of(argument)[0];
    const nb::object held = nb::borrow(argument);  // the first array of a kind runs Python code
    for (const int64_t extent : quick_shape_of(held)) label = label * 1000003 + extent;
  }
  return label;
}

/// Once there are too many, a new label takes over the place, and the memory, of the oldest.
SpareRecordings::Spare& SpareRecordings::place_of(uint64_t label) {
  for (Spare& spare : spares_) {
    if (spare.label == label) return spare;
  }
  if (spares_.size() < (are_short_ ? kMaxShortTapes : kMaxLongTapes))
    return spares_.emplace_back(Spare{label});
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
  are_short_ = recording->tape()->used_bytes() <= kShortTapeBytes;
  std::vector<Spare> surplus;  // released last, since that may run Python code
  if (!are_short_ && spares_.size() > kMaxLongTapes) surplus.swap(spares_);
  place_of(label).recording.swap(recording);
}

}  // namespace restride::python
