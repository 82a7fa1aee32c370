#include "fusing/copied_containers.h"

#include <algorithm>

#include "arguments/nest.h"
#include "arrays/array.h"

namespace restride::python {
namespace {

std::vector<nb::object> contents_of(nb::handle container) {
  std::vector<nb::object> contents;
  if (PyList_Check(container.ptr())) {
    contents.reserve(items_of(container).size());
    for (PyObject* item : items_of(container)) contents.push_back(nb::borrow(item));
  } else {
    for (const auto& [key, value] : in_order(container))
      contents.insert(contents.end(), {nb::borrow(key), nb::borrow(value)});
  }
  return contents;
}

}  // namespace

void CopiedContainers::add(nb::handle original, nb::handle copy) {
  entries_.push_back({nb::borrow(original), nb::borrow(copy), contents_of(copy)});
}

nb::object CopiedContainers::restored(nb::handle item) const {
  if (PyList_Check(item.ptr()) || PyDict_Check(item.ptr())) {
    const auto found =
        std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.copy.is(item); });
    if (found != entries_.end()) return found->original;
  }
  return map_nest(item, [](nb::handle leaf) { return unwrap_lazy(leaf, Access::expose, "fuse"); });
}

void CopiedContainers::write_back() {
  for (const Entry& entry : entries_) {
    const std::vector<nb::object> contents = contents_of(entry.copy);
    if (std::ranges::equal(contents, entry.contents, [](nb::handle a, nb::handle b) { return a.is(b); }))
      continue;
    nb::list items;
    for (const nb::object& item : contents) items.append(restored(item));
    entry.original.attr("clear")();
    if (PyList_Check(entry.original.ptr())) {
      entry.original.attr("extend")(items);
    } else {
      for (size_t i = 0; i < contents.size(); i += 2) entry.original[nb::object(items[i])] = items[i + 1];
    }
  }
  entries_.clear();
}

}  // namespace restride::python
