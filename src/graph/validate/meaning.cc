#include "graph/validate/meaning.h"

#include "restride/eager.h"

namespace restride::graph {

Storage::Storage(const TensorDesc& desc, int64_t alignment)
    : view(static_cast<void*>(nullptr), desc), buffer_(desc.byte_range().size() + alignment) {
  std::byte* first = buffer_.data() - desc.byte_range().begin;
  view.data = first + (-reinterpret_cast<intptr_t>(first) & (alignment - 1));
}

void Storage::set(uint8_t byte) const { std::memset(buffer_.data(), byte, buffer_.size()); }

void fill_with_noise(const View& view, uint64_t seed) {
  const TensorDesc dense(view.desc.dtype(), view.desc.shape());
  std::vector<uint64_t> words(dense.byte_size() / 8 + 1);
  for (uint64_t& word : words) {  // SplitMix64
    word = seed += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    word ^= word >> 31;
  }
  copy(ConstView(static_cast<const void*>(words.data()), dense), view);
}

void fill_with_noise(const Storage& storage, uint64_t seed) {
  const ByteRange range = storage.view.desc.byte_range();
  void* lowest = static_cast<std::byte*>(storage.view.data) + range.begin;
  fill_with_noise(View(lowest, {u8, {range.size()}}), seed);
}

uint64_t seed_for(const Leaf& leaf, int run) {
  const uint64_t source = uint64_t{2} * leaf.index + (leaf.role == Leaf::Role::input ? 1 : 0);
  return source << 32 | static_cast<uint64_t>(leaf.port) << 2 | run;
}

Meaning::Meaning(const Graph::Impl& graph, int run, uint8_t stale) : graph_(graph), run_(run), stale_(stale) {
  std::vector<const Node*> pending;
  for (const External& output : graph.outputs) pending.push_back(output.value.node().get());
  for (const AddedKernel& kernel : graph.kernels) {
    for (const KernelInput& input : kernel.spec.inputs) pending.push_back(input.value.node().get());
  }
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (readers_[node]++ == 0) pending.append_range(operands_of(*node));
  }
}

std::vector<const Node*> Meaning::operands_of(const Node& node) const {
  std::vector<const Node*> operands;
  for (const auto& operand : node.operands()) operands.push_back(operand.get());
  const Leaf* leaf = graph_.leaf_of(&node);
  if (leaf != nullptr && leaf->role == Leaf::Role::declared)
    operands.push_back(graph_.definitions[leaf->index].value().node().get());
  if (leaf != nullptr && leaf->role == Leaf::Role::embed) {
    for (const EmbedPart& part : graph_.embeds[leaf->index].parts)
      operands.push_back(part.value.node().get());
  }
  return operands;
}

const View& Meaning::take(const Value& value) {
  if (taken_ != nullptr) release(taken_);
  taken_ = value.node().get();
  for (std::vector<const Node*> pending{taken_}; !pending.empty();) {
    const Node* node = pending.back();
    if (!values_.contains(node)) {
      const std::vector<const Node*> operands = operands_of(*node);
      std::ranges::copy_if(operands, std::back_inserter(pending),
                           [&](const Node* each) { return !values_.contains(each); });
      if (pending.back() != node) continue;
      values_.emplace(node, evaluate(*node));
      for (const Node* operand : operands) release(operand);
    }
    pending.pop_back();
  }
  return values_.at(taken_).view;
}

void Meaning::release(const Node* node) {
  if (--readers_.at(node) == 0) values_.erase(node);
}

Storage Meaning::evaluate(const Node& node) const {
  Storage result({node.dtype, node.shape});
  std::vector<Value> operands;
  for (const Node* operand : operands_of(node)) operands.emplace_back(values_.at(operand).view);
  const Leaf* leaf = graph_.leaf_of(&node);

  if (node.kind != NodeKind::input) {
    auto alone = std::make_shared<Node>(node.kind, node.operation, node.dtype, node.shape);
    alone->params = node.params;
    alone->constants = node.constants;
    for (const Value& operand : operands) alone->joined.push_back(operand.node());
    if (node.operand) alone->operand = std::exchange(alone->joined, {}).front();
    copy(Value(std::move(alone)), result.view);
  } else if (leaf == nullptr) {
    copy(ConstView(as_input(node).data, as_input(node).desc), result.view);
  } else if (leaf->role == Leaf::Role::declared) {
    copy(operands.front(), result.view);
  } else if (leaf->role == Leaf::Role::embed) {
    const Embed& embed = graph_.embeds[leaf->index];
    embed.border ? fill(result.view, *embed.border) : result.set(stale_);
    const Dims& strides = result.view.desc.strides();
    for (size_t i = 0; i < operands.size(); ++i) {
      auto* corner = static_cast<std::byte*>(result.view.data);
      for (size_t axis = 0; axis < strides.size(); ++axis)
        corner += embed.parts[i].offsets[axis] * strides[axis];
      copy(operands[i],
           {static_cast<void*>(corner), TensorDesc::strided(node.dtype, operands[i].shape(), strides)});
    }
  } else if (leaf->role == Leaf::Role::input) {
    const Storage input(as_input(node).desc);
    fill_with_noise(input, seed_for(*leaf, run_));
    copy(input.view, result.view);
  } else {
    fill_with_noise(result.view, seed_for(*leaf, run_));
  }
  return result;
}

}  // namespace restride::graph
