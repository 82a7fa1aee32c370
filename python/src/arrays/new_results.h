#pragma once

#include <vector>

#include "arguments/nest.h"
#include "arrays/storage.h"
#include "gil_release.h"

namespace restride::python {

/// The results of a compiled move on the CPU, described once so that each call has only to allocate them.
class NewResults {
 public:
  void add(const Operand& result, const TensorDesc& desc) {
    forms_.push_back({desc, result.type, result.kind->of_results});
    weight_ += GilRelease::weight_of(desc);
  }

  /// As `GilRelease` counts it.
  int64_t weight() const { return weight_; }

  /// Has `write(Span<void*>)` fill new arrays, and puts them into the holes of `skeleton`. Null if that
  /// returns false.
  template <class Write>
  nb::object make(nb::handle skeleton, Write write) const {
    const auto run = [&](Span<void*> addresses) {
      const GilRelease release(weight_);
      return write(addresses);
    };
    if (skeleton.is(hole())) {
      nb::object storage = new_storage(forms_[0].desc.byte_size());
      return run({data_of(storage)}) ? forms_[0].array_on(std::move(storage)) : nb::object();
    }
    std::vector<nb::object> arrays;
    arrays.reserve(forms_.size());
    SmallVector<void*, 16> addresses;
    for (const Form& form : forms_)
      addresses.push_back(data_of(arrays.emplace_back(new_storage(form.desc.byte_size()))));
    if (!run(addresses)) return {};
    for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = forms_[i].array_on(std::move(arrays[i]));
    return fill_holes(skeleton, arrays);
  }

 private:
  struct Form {
    TensorDesc desc;
    ElementType type;
    const Kind* kind;

    nb::object array_on(nb::object storage) const {
      return python::array_on(std::move(storage), desc, type, kind);
    }
  };

  std::vector<Form> forms_;
  int64_t weight_ = 0;
};

}  // namespace restride::python
