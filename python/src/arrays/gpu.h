// Arrays on a GPU. Their own library allocates the results and names the stream: see `restride._gpu`.
#pragma once

#include "arrays/array.h"

namespace restride::python {

/// Where work happens. On a GPU, each library has a stream of its own, so two cannot take part in one call.
struct Site {
  Device device;
  const Kind* kind;

  bool operator==(const Site& other) const {
    return device == other.device && (!device.is_cuda() || kind->of_results == other.kind->of_results);
  }
};

/// Reports that two arrays of a call are not at one site.
[[noreturn]] void refuse_mixing(std::string_view operation, std::string_view name, Site site,
                                std::string_view other_name, Site other);

/// A new array of the library's that holds the physical axes of `desc`, and its memory.
std::pair<nb::object, Array> allocate_on_gpu(TensorDesc&& desc, const ElementType& type, Site site);

CudaStream current_stream(Site site);

/// Calls `run(stream)`. `list_owners()` gives an object that keeps all the memory of the work alive, and is
/// called only for a library whose allocator does not know of the stream.
template <class Run, class ListOwners>
void run_at(Site site, Run run, ListOwners list_owners) {
  if (!site.device.is_cuda()) return run(CudaStream());
  run(current_stream(site));
  if (site.kind->hold_until_done) site.kind->hold_until_done(site.device.index(), list_owners());
}

/// What the caller gets for a new array, once the work on it has been queued.
nb::object hand_over(nb::object array, Site site);

void define_streams(nb::module_& module);

}  // namespace restride::python
