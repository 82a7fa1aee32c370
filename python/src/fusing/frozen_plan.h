#pragma once

#include <string>
#include <vector>

#include "arguments/signature.h"
#include "arrays/dlpack.h"
#include "arrays/new_results.h"
#include "arrays/result.h"
#include "restride/plan.h"

namespace restride::python {

/// A function recorded once, for arguments of fixed shapes, strides and types.
class FrozenPlan {
 public:
  static std::unique_ptr<FrozenPlan> record(nb::handle function, nb::handle args, nb::handle kwargs);

  /// Takes the arguments that `record` did, with other arrays, and `out`.
  nb::object call(const CallArguments& arguments);

  /// For pickle: the stored plan, and the rest. See portable/pickling.cc.
  nb::tuple save() const;
  static std::unique_ptr<FrozenPlan> restore(std::string_view stored, const nb::tuple& rest);

  const std::vector<Value>& placeholders() const { return placeholders_; }
  const std::vector<Operand>& results() const { return results_; }
  const Plan& plan() const { return plans_.front(); }
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Input {
    TensorDesc desc;
    ElementType type;
    const Kind* kind;
    Device device = {};
  };
  /// The addresses of one call's inputs, and what keeps those alive that its arguments do not.
  struct Addresses {
    SmallVector<const void*, 8> data;
    std::vector<nb::object> owners;
    QuickDescriber describer;
  };

  static constexpr std::string_view kNoGradient = "a plan cannot carry (fuse can)";

  static bool is_array_like(nb::handle object);
  void match(nb::handle expected, nb::handle given, Addresses& inputs) const;
  void match_array(nb::handle given, Addresses& inputs) const;
  void import_and_match(nb::handle given, Addresses& inputs) const;
  nb::handle match_keywords(const CallArguments& arguments, Addresses& inputs) const;
  void run(const Addresses& inputs, std::span<const Destination> destinations);
  Plan plan_for(std::span<const Destination> destinations);

  /// Skeletons: a tuple, a dict, and what the function returned.
  nb::object args_;
  nb::object kwargs_;
  nb::object returned_;

  std::vector<Input> inputs_;
  std::vector<Value> placeholders_;
  std::vector<Operand> results_;
  std::vector<Value> values_;
  NewResults new_results_;
  /// The plan for dense results, then those for the strides of recent `out` arguments.
  std::vector<Plan> plans_;
};

}  // namespace restride::python
