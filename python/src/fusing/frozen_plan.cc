#include "fusing/frozen_plan.h"

#include "arguments/nest.h"
#include "arrays/gradients.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "fusing/lazy.h"

namespace restride::python {

bool FrozenPlan::is_array_like(nb::handle object) {
  return is_array(object) || Tensor::from(object) || Lazy::from(object);
}

std::unique_ptr<FrozenPlan> FrozenPlan::record(nb::handle function, nb::handle args, nb::handle kwargs) {
  auto frozen = std::make_unique<FrozenPlan>();
  const auto recording = std::make_shared<Recording>(Recording::Mode::plan);
  try {
    std::vector<nb::object> stand_ins;
    const nb::object skeleton = map_nest(nb::make_tuple(args, kwargs), [&](nb::handle leaf) -> nb::object {
      if (!is_array_like(leaf)) return {};
      const nb::object real = unwrap_lazy(leaf, Access::read, "plan");
      const nb::handle argument = real.is_valid() ? nb::handle(real) : leaf;
      Array array = import_memory(argument, Access::read, "plan", "an argument");
      if (array.tracked.is_valid()) refuse_gradient("plan", "an argument", kNoGradient);
      frozen->inputs_.push_back({array.view.desc, array.type, array.kind->of_results, array.view.device});
      stand_ins.push_back(Lazy::for_argument(argument, std::move(array), recording));
      frozen->placeholders_.push_back(Lazy::from(stand_ins.back())->operand().value);
      return nb::borrow(hole());
    });
    // A list of constants that the caller changes later must not change what calls are checked against.
    frozen->args_ = copy_containers(items_of(skeleton)[0]);
    frozen->kwargs_ = copy_containers(items_of(skeleton)[1]);

    const nb::object filled = fill_holes(skeleton, stand_ins);
    const nb::object returned =
        checked(PyObject_Call(function.ptr(), items_of(filled)[0], items_of(filled)[1]));
    frozen->returned_ = map_nest(returned, [&](nb::handle leaf) -> nb::object {
      if (!is_array_like(leaf)) return {};
      const Lazy* lazy = Lazy::from(leaf);
      frozen->results_.push_back(
          lazy && &lazy->recording() == recording.get()
              ? lazy->operand()
              : snapshot(import_memory(leaf, Access::read, "plan", "a result").to_operand()));
      if (frozen->results_.back().sources) refuse_gradient("plan", "a captured tensor", kNoGradient);
      frozen->values_.push_back(frozen->results_.back().value);
      return nb::borrow(hole());
    });
  } catch (...) {
    recording->close();
    throw;
  }
  recording->close();
  if (frozen->results_.empty()) {
    fail(ErrorKind::type, "plan",
         {"the function must return arrays, or lists, tuples or dicts of them, not ",
          describe(frozen->returned_)});
  }
  std::vector<TensorDesc> outputs;
  const Site site = site_of(frozen->results_.front());
  for (const Operand& result : frozen->results_) {
    if (site_of(result) != site)
      refuse_mixing("plan", "result " + std::to_string(outputs.size()), site_of(result), "result 0", site);
    outputs.push_back(result.result_desc());
    frozen->new_results_.add(result, outputs.back());
  }
  frozen->plans_.emplace_back(frozen->placeholders_, frozen->values_, outputs, site.device);
  return frozen;
}

int FrozenPlan::traverse(visitproc visit, void* arg) const {
  Py_VISIT(args_.ptr());
  Py_VISIT(kwargs_.ptr());
  Py_VISIT(returned_.ptr());
  return 0;
}

}  // namespace restride::python
