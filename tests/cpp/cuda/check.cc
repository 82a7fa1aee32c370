// Takes the place of support/check.cc. A plan for CUDA runs with all buffers against the guard page behind
// them, against that before them, and at the alignment that each `Storage` asks for.
#include "support/check.h"

#include <list>

#include "device_memory.h"
#include "support/crash_note.h"

namespace restride::test {
namespace {

// An image in guarded pages, and on the GPU at the same alignment.
struct OnDevice {
  OnDevice(const Image& image, Position position, bool is_output) : placed(image, position) {
    is_output ? placed.poison() : placed.load_read_only();
    uint8_t* lowest = static_cast<uint8_t*>(placed.view().data) - image.origin();
    address = mirror.emplace(lowest, image.bytes().size()).data() + image.origin();
  }

  Placed placed;
  std::optional<Mirror> mirror;
  void* address;
};

// Empty if all is well.
std::string find_fault(const Plan& plan, const Twins& results, const std::vector<Image>& expected,
                       Position position) {
  std::list<OnDevice> tensors;
  std::vector<void*> outputs;
  std::vector<const void*> inputs;
  outputs.reserve(expected.size());
  for (const Image& image : expected) outputs.push_back(tensors.emplace_back(image, position, true).address);
  for (const Twin& step : steps_of(results)) {
    if (step->image) inputs.push_back(tensors.emplace_back(*step->image, position, false).address);
  }
  plan.run(inputs, outputs);

  auto output = tensors.begin();
  for (size_t i = 0; i < results.size(); ++i, ++output) {
    output->mirror->download();
    const std::string difference = output->placed.difference(results[i]->was_cast);
    if (!difference.empty()) return "output " + std::to_string(i) + ": " + difference;
  }
  return "";
}

}  // namespace

Plan plan_of(const Twins& results, Span<TensorDesc> outputs) {
  std::vector<Value> inputs;
  std::vector<Value> values;
  for (const Twin& step : steps_of(results)) {
    if (step->image) inputs.push_back(step->value);
  }
  for (const Twin& result : results) values.push_back(result->value);
  return {inputs, values, outputs, Device::cuda()};
}

testing::AssertionResult matches_reference(const Twins& results, const Expectation& expectation) {
  std::string story = listing(results);
  std::vector<Image> expected;
  std::vector<TensorDesc> descs;
  for (const Twin& result : results) {
    const Storage storage =
        expectation.outputs.empty() ? Storage{result->layout} : expectation.outputs.at(descs.size());
    expected.emplace_back(result->array.dtype, result->array.shape, storage).write(result->array);
    descs.push_back(expected.back().desc());
    story.append("  stored as ").append(text(storage)).append("\n");
  }
  const CrashNote chain_note(story);

  const auto failure = [&] { return testing::AssertionFailure() << "\n" << story; };
  try {
    const Plan plan = plan_of(results, descs);
    const std::string explanation = plan.explain() + "\n";
    const CrashNote plan_note(explanation);
    if (plan.passes() != expectation.passes.value_or(plan.passes()))
      return failure() << explanation << "wrong passes";
    for (const Position position : {Position::back, Position::front, Position::shifted}) {
      const std::string fault = find_fault(plan, results, expected, position);
      if (!fault.empty())
        return failure() << explanation << fault << " (position " << static_cast<int>(position) << ")";
    }
  } catch (const std::exception& error) {
    return failure() << "threw: " << error.what();
  }
  return testing::AssertionSuccess();
}

}  // namespace restride::test
