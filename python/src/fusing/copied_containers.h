#pragma once

#include <vector>

#include "python_api.h"

namespace restride::python {

/// To hold lazy values, the lists and dicts among a function's arguments are copied. This brings what the
/// function does to the copies, as in `sample["image"] = crop`, back to the caller.
class CopiedContainers {
 public:
  void add(nb::handle original, nb::handle copy);
  /// Updates the originals of the copies that changed, with arrays for their lazy values, and forgets all.
  void write_back();

 private:
  struct Entry {
    nb::object original;
    nb::object copy;
    /// The items, or the keys and values, that the copy had at first.
    std::vector<nb::object> contents;
  };
  nb::object restored(nb::handle item) const;

  std::vector<Entry> entries_;
};

}  // namespace restride::python
