#include "graph/network.h"

#include "restride/eager.h"
#include "support/random.h"

namespace restride::test {
namespace {

constexpr int64_t kMargin = 64;
constexpr auto kPoison = std::byte{0xCD};

thread_local std::vector<uint64_t>* readings = nullptr;

// Poisoned memory around a range of bytes, whose origin is no more aligned than it has to be.
class Block {
 public:
  Block(ByteRange range, int64_t alignment)
      : bytes_(range.size() + 2 * (kMargin + alignment), kPoison), range_(range) {
    origin_ = bytes_.data() + kMargin - range.begin;
    origin_ += (alignment - reinterpret_cast<intptr_t>(origin_)) & (2 * alignment - 1);
  }

  void* origin() const { return origin_; }
  std::span<std::byte> inside() const { return {origin_ + range_.begin, origin_ + range_.end}; }
  bool margins_are_intact() const {
    const auto is_poison = [](std::byte byte) { return byte == kPoison; };
    return std::all_of(inside().data() - kMargin, inside().data(), is_poison) &&
           std::all_of(origin_ + range_.end, origin_ + range_.end + kMargin, is_poison);
  }

 private:
  std::vector<std::byte> bytes_;
  ByteRange range_;
  std::byte* origin_;
};

std::string contents(const ConstView& view) {
  const TensorDesc dense(view.desc.dtype(), view.desc.shape());
  std::string bytes(dense.byte_size(), '\0');
  copy(view, {static_cast<void*>(bytes.data()), dense});
  return bytes;
}

std::vector<std::byte> noise(int64_t size, Random& random) {
  std::vector<std::byte> bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.next());
  return bytes;
}

// All of a blocked tensor, its unused lanes too.
ConstView physical(const ConstView& view) {
  const TensorDesc& desc = view.desc;
  return {view.data, TensorDesc::strided(desc.dtype(), desc.physical_shape(), desc.physical_strides())};
}

void expect_aligned(const void* address, const TensorDesc& desc, const Port& port) {
  EXPECT_TRUE(desc.size() == 0 || reinterpret_cast<intptr_t>(address) % port.alignment == 0);
}

}  // namespace

KernelFunction hashing_kernel(const Kernel& kernel) {
  return [kernel](const KernelCall& call) {
    std::ranges::fill(call.scratch, std::byte{0xEE});
    uint64_t hash = call.kernel;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      expect_aligned(call.inputs[i].data, call.inputs[i].desc, kernel.inputs[i].port);
      hash = hash * 31 + std::hash<std::string>()(contents(physical(call.inputs[i])));
    }
    if (readings != nullptr) (*readings)[call.kernel] = hash;
    Random random(hash);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const View& output = call.outputs[i];
      expect_aligned(output.data, output.desc, kernel.outputs[i].port);
      const TensorDesc dense(output.desc.dtype(), output.desc.shape());
      const std::vector<std::byte> bytes = noise(dense.byte_size(), random);
      copy(ConstView(static_cast<const void*>(bytes.data()), dense), output);
    }
  };
}

std::vector<Outcome> run_twice(const Schedule& schedule) {
  const Block arena({0, schedule.arena_bytes}, schedule.arena_alignment);
  const Block fast({0, schedule.fast_bytes}, schedule.arena_alignment);
  Runner runner(schedule, {arena.origin(), fast.origin()});
  std::vector<Outcome> outcomes(2);
  Random random(1);
  for (Outcome& outcome : outcomes) {
    std::vector<Block> blocks;
    const auto allocate = [&](int id) {
      const Schedule::Tensor& tensor = schedule.tensors[id];
      return blocks.emplace_back(tensor.desc.byte_range(), schedule.allocations[tensor.allocation].alignment)
          .origin();
    };
    std::vector<const void*> inputs;
    std::vector<std::vector<std::byte>> given;
    for (const int id : schedule.inputs) {
      inputs.push_back(allocate(id));
      const TensorDesc& desc = schedule.tensors[id].desc;
      const std::span<std::byte> bytes = blocks.back().inside();
      std::ranges::copy(noise(std::ssize(bytes), random), bytes.begin());
      if (desc.layout().block_count() != 0) {  // zeros the unused lanes
        const View view(blocks.back().origin(), desc);
        copy(ConstView(static_cast<const void*>(contents(view).data()), {desc.dtype(), desc.shape()}), view);
      }
      given.emplace_back(bytes.begin(), bytes.end());
    }
    std::vector<void*> outputs;
    for (const int id : schedule.outputs) outputs.push_back(allocate(id));

    outcome.readings.resize(schedule.kernels.size());
    readings = &outcome.readings;
    runner.run(inputs, outputs);
    readings = nullptr;

    for (size_t i = 0; i < outputs.size(); ++i)
      outcome.outputs.push_back(contents(physical({outputs[i], schedule.tensors[schedule.outputs[i]].desc})));
    for (size_t i = 0; i < inputs.size(); ++i) EXPECT_TRUE(std::ranges::equal(blocks[i].inside(), given[i]));
    EXPECT_TRUE(std::ranges::all_of(blocks, &Block::margins_are_intact));
  }
  EXPECT_TRUE(arena.margins_are_intact() && fast.margins_are_intact());
  return outcomes;
}

std::vector<Value> Network::add(Kernel spec) {
  spec.run = hashing_kernel(spec);
  return kernel(std::move(spec));
}

Value Network::produce(Ints shape, const Port& port) {
  return add({"produce" + std::to_string(++count_), {}, {{f32, Dims(shape), port}}})[0];
}

void Network::consume(const Value& value, const Port& port) {
  add({"consume" + std::to_string(++count_), {{value, port}}});
}

Value Network::update(const Value& value, const Port& port) {
  return add(
      {"update" + std::to_string(++count_), {{value, port}}, {{value.dtype(), value.shape(), port, 0}}})[0];
}

Schedule Network::checked(const PlanOptions& options) const {
  Schedule schedule = plan(options);
  validate(*this, schedule);
  EXPECT_TRUE(run_twice(schedule) == run_twice(plan({.always_copy = true})));
  return schedule;
}

testing::AssertionResult copies(const Schedule& schedule, const std::map<CopyReason, int64_t>& expected) {
  std::map<CopyReason, int64_t> found;
  for (const Schedule::Copy& copy : schedule.copies) {
    if (!copy.once) found[copy.reason] += copy.bytes;
  }
  if (found == expected) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure() << "the copies are:";
  for (const Schedule::Copy& copy : schedule.copies) {
    failure << "\n  " << copy.bytes << " bytes, " << to_string(copy.reason) << (copy.once ? ", once: " : ": ")
            << copy.explanation;
  }
  return failure;
}

int count_moves(const Schedule& schedule) {
  return static_cast<int>(std::ranges::count(schedule.steps, -1, &Schedule::Step::kernel));
}

const Schedule::Step& step_named(const Schedule& schedule, std::string_view name) {
  const auto matches = [&](const Schedule::Step& step) { return step.kernel >= 0 && step.name == name; };
  return schedule.steps.at(std::ranges::find_if(schedule.steps, matches) - schedule.steps.begin());
}

bool runs_in_place(const Schedule& schedule, const Schedule::Step& step) {
  if (step.kernel < 0 || step.inputs.empty() || step.outputs.empty()) return false;
  const Schedule::Tensor& input = schedule.tensors[step.inputs[0]];
  const Schedule::Tensor& output = schedule.tensors[step.outputs[0]];
  return input.allocation == output.allocation && input.offset == output.offset;
}

int count_in_place(const Schedule& schedule) {
  return static_cast<int>(std::ranges::count_if(
      schedule.steps, [&](const Schedule::Step& step) { return runs_in_place(schedule, step); }));
}

}  // namespace restride::test
