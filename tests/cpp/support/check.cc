#include "support/check.h"

#include "support/crash_note.h"
#include "support/text.h"

namespace restride::test {
namespace {

/// The buffers of one way to run a chain.
class Trial {
 public:
  Trial(const Twins& results, const std::vector<Image>& expected, Position position)
      : results_(results), position_(position) {
    for (const Image& image : expected) outputs_.emplace_back(image, position);
    if (position == Position::shifted) return;  // an eager call reads the inputs where they are
    for (const Twin& x : leaves_of(results)) inputs_.emplace_back(*x->image, position).load_read_only();
  }

  std::string name() const {
    if (position_ == Position::shifted) return "eager";
    return position_ == Position::back ? "planned, at the back guard"
                                       : "planned, at the front guard, shuffled";
  }

  /// Empty if all is well.
  std::string run(const Plan& plan) const {
    for (const Placed& output : outputs_) output.poison();
    move(plan);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const std::string difference = outputs_[i].difference(results_[i]->was_cast);
      if (!difference.empty()) return "output " + std::to_string(i) + ": " + difference;
    }
    return "";
  }

 private:
  void move(const Plan& plan) const {
    std::vector<ConstView> inputs;
    std::vector<View> outputs;
    for (const Placed& input : inputs_) inputs.emplace_back(input.view());
    for (const Placed& output : outputs_) outputs.push_back(output.view());
    if (position_ == Position::shifted) {
      copy(to_values(results_), outputs);
    } else {
      ShuffledExecutor shuffled(7);
      plan.run_checked(inputs, outputs, {.executor = position_ == Position::front ? &shuffled : nullptr});
    }
  }

  const Twins& results_;
  Position position_;
  std::vector<Placed> inputs_;
  std::vector<Placed> outputs_;
};

/// What goes wrong on the current instruction set, with the plan; empty if nothing does.
std::string find_fault(const Plan& plan, const std::vector<Trial>& trials, std::optional<int> passes) {
  const std::string explanation = plan.explain();
  const CrashNote plan_note(explanation);
  if (passes && plan.passes() != *passes) return "expected " + text(*passes) + " passes\n" + explanation;
  if (plan.passes() == 1 && plan.workspace_size() != 0) return "one pass needs no workspace\n" + explanation;
  for (const Trial& trial : trials) {
    const CrashNote trial_note(trial.name());
    std::string fault = trial.run(plan);
    if (!fault.empty()) return fault.append(" (").append(trial.name()).append(")\n").append(explanation);
  }
  return "";
}

}  // namespace

Plan plan_of(const Twins& results, Span<TensorDesc> outputs) {
  return {to_values(leaves_of(results)), to_values(results), outputs};
}

testing::AssertionResult matches_reference(const Twins& results, const Expectation& expectation) {
  std::vector<Image> expected;
  std::vector<TensorDesc> outputs;
  std::string chain = listing(results);
  for (size_t i = 0; i < results.size(); ++i) {
    const Array& array = results[i]->array;
    const Storage storage =
        expectation.outputs.empty() ? Storage{results[i]->layout} : expectation.outputs.at(i);
    expected.emplace_back(array.dtype, array.shape, storage).write(array);
    if (expectation.outputs.empty()) continue;
    outputs.push_back(expected.back().desc());
    chain.append("  stored as ").append(text(storage)).append("\n");
  }
  const CrashNote chain_note(chain);

  std::vector<Trial> trials;
  for (const Position position : {Position::back, Position::front, Position::shifted}) {
    trials.emplace_back(results, expected, position);
  }
  for (const std::string_view name : available_simd()) {
    const ScopedSimd scope(name);
    const CrashNote simd_note{std::string(name)};
    std::string fault;
    try {
      fault = find_fault(plan_of(results, outputs), trials, expectation.passes);
    } catch (const std::exception& error) {
      fault = std::string("threw: ") + error.what();
    }
    if (!fault.empty()) return testing::AssertionFailure() << "\n" << chain << "on " << name << ", " << fault;
  }
  return testing::AssertionSuccess();
}

}  // namespace restride::test
