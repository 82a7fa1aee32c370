#include "runtime/aliasing.h"

#include "tensor/fail.h"
#include "tensor/overlap.h"

namespace restride {
namespace {

struct Extent {
  intptr_t begin;
  intptr_t end;
  intptr_t furthest;  // the largest end among this and the earlier ones
  size_t index;
};

intptr_t address_of(PlacedTensors tensors, size_t index) {
  return reinterpret_cast<intptr_t>(tensors.addresses[index]);
}

Extent extent_of(PlacedTensors tensors, size_t index, const char* role) {
  const intptr_t address = address_of(tensors, index);
  const TensorDesc& desc = tensors.descs[index];
  if (address == 0) fail("copy", role, ' ', index, ", ", desc.to_string(), ", has a null address");
  return {address + desc.byte_range().begin, address + desc.byte_range().end, address + desc.byte_range().end,
          index};
}

// The first of the sorted `candidates` that may share a byte with a tensor whose extent ends past their
// starts.
const Extent* find_overlap(PlacedTensors tensors, const Extent& extent, PlacedTensors outputs,
                           std::span<const Extent> candidates) {
  for (auto other = candidates.rbegin(); other != candidates.rend() && other->furthest > extent.begin;
       ++other) {
    if (other->end <= extent.begin) continue;
    const int64_t distance = address_of(outputs, other->index) - address_of(tensors, extent.index);
    if (overlap(tensors.descs[extent.index], outputs.descs[other->index], distance) != Overlap::no)
      return &*other;
  }
  return nullptr;
}

// The usual case, settled with no sorting and no search: a few outputs, whose spans meet no other's.
bool are_plainly_apart(PlacedTensors inputs, PlacedTensors outputs, PlacedTensors more_inputs) {
  constexpr size_t kFewOutputs = 4;
  if (outputs.descs.empty() || outputs.descs.size() > kFewOutputs) return false;
  for (size_t output = 0; output < outputs.descs.size(); ++output) {
    const intptr_t written = address_of(outputs, output);
    const ByteRange span = outputs.descs[output].byte_range();
    const auto avoids = [&](PlacedTensors others, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        const intptr_t address = address_of(others, i);
        const ByteRange other = others.descs[i].byte_range();
        if (address == 0 ||
            (address + other.begin < written + span.end && written + span.begin < address + other.end))
          return false;
      }
      return true;
    };
    if (written == 0 || !avoids(outputs, output) || !avoids(inputs, inputs.descs.size()) ||
        !avoids(more_inputs, more_inputs.descs.size()))
      return false;
  }
  return true;
}

[[gnu::noinline]] bool search_for_overlaps(PlacedTensors inputs, PlacedTensors outputs,
                                           PlacedTensors more_inputs) {
  SmallVector<Extent, 1024> written;
  for (size_t i = 0; i < outputs.descs.size(); ++i) {
    if (outputs.descs[i].size() != 0) written.push_back(extent_of(outputs, i, "output"));
  }
  if (written.size() > 1) std::ranges::sort(written, {}, &Extent::begin);
  for (size_t i = 1; i < written.size(); ++i) {
    if (const Extent* other = find_overlap(outputs, written[i], outputs, {written.data(), i})) {
      const auto [first, second] = std::minmax(other->index, written[i].index);
      fail("copy", "outputs ", first, " and ", second, " overlap");
    }
    written[i].furthest = std::max(written[i].end, written[i - 1].furthest);
  }

  bool overlaps_input = false;
  for (const PlacedTensors& group : {inputs, more_inputs}) {
    for (size_t i = 0; i < group.descs.size(); ++i) {
      if (group.descs[i].size() == 0) continue;
      const Extent read = extent_of(group, i, "input");
      const Extent* past = std::ranges::lower_bound(written, read.end, {}, &Extent::begin);
      overlaps_input =
          overlaps_input || find_overlap(group, read, outputs, {written.data(), past}) != nullptr;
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

bool check_addresses(PlacedTensors inputs, PlacedTensors outputs, PlacedTensors more_inputs) {
  return !are_plainly_apart(inputs, outputs, more_inputs) &&
         search_for_overlaps(inputs, outputs, more_inputs);
}

}  // namespace restride
