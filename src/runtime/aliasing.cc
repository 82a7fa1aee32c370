#include "runtime/aliasing.h"

#include "tensor/overlap.h"
#include "tensor/shape.h"

namespace restride {
namespace {

struct Interval {
  intptr_t begin;
  intptr_t end;

  bool meets(Interval other) const { return begin < other.end && other.begin < end; }
};

intptr_t address_of(const PlacedTensors& tensors, size_t i) {
  return reinterpret_cast<intptr_t>(tensors.addresses[i]);
}

Interval span_of(const PlacedTensors& tensors, size_t i) {
  const ByteRange range = tensors.ranges != nullptr ? tensors.ranges[i] : tensors.descs[i].byte_range();
  return {address_of(tensors, i) + range.begin, address_of(tensors, i) + range.end};
}

Interval checked_span_of(const PlacedTensors& tensors, size_t i, const char* role) {
  if (address_of(tensors, i) == 0)
    fail("copy", role, ' ', i, ", ", tensors.descs[i].to_string(), ", has a null address");
  return span_of(tensors, i);
}

// The usual case, settled with no sorting and no search: a few outputs, whose spans meet no other's.
bool are_plainly_apart(const PlacedTensors& inputs, const PlacedTensors& outputs,
                       const PlacedTensors& more_inputs) {
  constexpr size_t kFewOutputs = 4;
  if (outputs.descs.empty() || outputs.descs.size() > kFewOutputs) return false;
  for (size_t output = 0; output < outputs.descs.size(); ++output) {
    const Interval written = span_of(outputs, output);
    const auto avoids = [&](const PlacedTensors& others, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        if (address_of(others, i) == 0 || span_of(others, i).meets(written)) return false;
      }
      return true;
    };
    if (address_of(outputs, output) == 0 || !avoids(outputs, output) ||
        !avoids(inputs, inputs.descs.size()) || !avoids(more_inputs, more_inputs.descs.size()))
      return false;
  }
  return true;
}

// The outputs in order, so that a tensor is compared only with those that lie near it.
class SortedOutputs {
 public:
  // Refuses outputs that overlap each other.
  explicit SortedOutputs(const PlacedTensors& outputs) : outputs_(outputs) {
    for (size_t i = 0; i < outputs.descs.size(); ++i) {
      if (outputs.descs[i].size() == 0) continue;
      const Interval span = checked_span_of(outputs, i, "output");
      entries_.push_back({span, span.end, i});
      hull_ = {std::min(hull_.begin, span.begin), std::max(hull_.end, span.end)};
    }
    sort();
    if (entries_.size() > 1) fold_if_interleaved();
    for (size_t i = 1; i < entries_.size(); ++i) {
      Entry& entry = entries_[i];
      if (const Entry* other = find_overlap(outputs, entry.index, entry.place, &entry)) {
        const auto [first, second] = std::minmax(other->index, entry.index);
        fail("copy", "outputs ", first, " and ", second, " overlap");
      }
      entry.furthest = std::max(entry.furthest, entries_[i - 1].furthest);
    }
  }

  bool may_overlap(const PlacedTensors& inputs, size_t i, Interval span) const {
    if (!span.meets(hull_)) return false;
    const Interval place = period_ == 0 ? span : folded(inputs.descs[i], span);
    const auto starts_before_its_end = [&](const Entry& entry) { return entry.place.begin < place.end; };
    return find_overlap(inputs, i, place, std::ranges::partition_point(entries_, starts_before_its_end)) !=
           nullptr;
  }

 private:
  struct Entry {
    Interval place;     // its span, folded if there is a period
    intptr_t furthest;  // the largest end among this place and the earlier ones
    size_t index;
  };

  void sort() {
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.place.begin; });
  }

  // The spans of a matrix's columns all meet, and every pair would be searched. Modulo the length of a row
  // they lie apart: that is the first output's shortest stride within which all the others start.
  void fold_if_interleaved() {
    const intptr_t spread = entries_.back().place.begin - hull_.begin;
    if (entries_.front().place.end <= entries_.back().place.begin) return;
    const TensorDesc& first = outputs_.descs[entries_.front().index];
    const Dims extents = first.physical_shape(), strides = first.physical_strides();
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const int64_t stride = extents[axis] > 1 ? std::abs(strides[axis]) : 0;
      if (stride > spread && (period_ == 0 || stride < period_)) period_ = stride;
    }
    if (period_ == 0) return;
    for (Entry& entry : entries_) {
      entry.place = folded(outputs_.descs[entry.index], entry.place);
      entry.furthest = entry.place.end;
    }
    sort();
  }

  // Where in a period the bytes of a tensor lie.
  Interval folded(const TensorDesc& desc, Interval span) const {
    const intptr_t begin = floor_mod(span.begin - hull_.begin, period_);
    intptr_t end = begin + desc.dtype().size();
    const Dims extents = desc.physical_shape(), strides = desc.physical_strides();
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] > 1 && strides[axis] % period_ != 0)
        end += (extents[axis] - 1) * std::abs(strides[axis]);
    }
    return end <= period_ ? Interval{begin, end} : Interval{0, period_};
  }

  // One of the entries before `past` that may share a byte with a tensor.
  const Entry* find_overlap(const PlacedTensors& tensors, size_t i, Interval place, const Entry* past) const {
    while (past != entries_.begin() && (--past)->furthest > place.begin) {
      if (past->place.end <= place.begin) continue;
      const int64_t distance = address_of(outputs_, past->index) - address_of(tensors, i);
      if (overlap(tensors.descs[i], outputs_.descs[past->index], distance) != Overlap::no) return past;
    }
    return nullptr;
  }

  const PlacedTensors& outputs_;
  Interval hull_{INTPTR_MAX, INTPTR_MIN};
  int64_t period_ = 0;
  SmallVector<Entry, 1024> entries_;
};

[[gnu::noinline]] bool search_for_overlaps(const PlacedTensors& inputs, const PlacedTensors& outputs,
                                           const PlacedTensors& more_inputs) {
  const SortedOutputs written(outputs);
  bool overlaps_input = false;
  for (const PlacedTensors& group : {inputs, more_inputs}) {
    for (size_t i = 0; i < group.descs.size(); ++i) {
      if (group.descs[i].size() == 0) continue;
      const Interval span = checked_span_of(group, i, "input");
      overlaps_input = overlaps_input || written.may_overlap(group, i, span);
    }
  }
  return overlaps_input;
}

}  // namespace

void check_writable(const TensorDesc& output, size_t index) {
  const Overlap found = self_overlap(output);
  if (found == Overlap::no) return;
  fail("copy", "output ", index, ", ", output.to_string(),
       found == Overlap::yes ? ", overlaps itself" : ", may overlap itself");
}

bool check_addresses(const PlacedTensors& inputs, const PlacedTensors& outputs,
                     const PlacedTensors& more_inputs) {
  return !are_plainly_apart(inputs, outputs, more_inputs) &&
         search_for_overlaps(inputs, outputs, more_inputs);
}

}  // namespace restride
