#include "runtime/plan_key.h"

#include "cpu/simd.h"

namespace restride {

PlanKey::PlanKey(const Chain& chain, Span<Value> results, Span<View> outs, Device device) {
  words_.push_back(device.is_cuda() ? -1 - device.index()
                                    : reinterpret_cast<intptr_t>(&cpu::current_kernels()));
  words_.push_back(std::ssize(chain.nodes()));
  for (const Node* node : chain.nodes()) add(chain, *node);
  words_.push_back(std::ssize(results));
  for (const Value& result : results) words_.push_back(chain.position(result.node().get()));
  for (const View& out : outs) add(out.desc);
}

void PlanKey::add(const Chain& chain, const Node& node) {
  words_.push_back(static_cast<int64_t>(node.kind) | std::ssize(node.params) << 8);
  if (node.kind == NodeKind::input) return add(as_input(node).desc);
  add(node.dtype, node.shape);
  words_.append(node.params);
  words_.push_back(std::ssize(node.operands()) | std::ssize(node.constants) << 28);
  for (const auto& operand : node.operands()) words_.push_back(chain.position(operand.get()));
  if (node.constants.empty()) return;
  const size_t at = words_.size();
  words_.resize(at + (node.constants.size() + 7) / 8);
  std::memcpy(&words_[at], node.constants.data(), node.constants.size());
}

void PlanKey::add(DType dtype, const Dims& shape) {
  words_.push_back(dtype.size() << 32 | dtype.tag());
  words_.push_back(static_cast<int64_t>(dtype.code()) | std::ssize(shape) << 8);
  words_.append(shape);
}

// The order of a layout's axes is in the strides already.
void PlanKey::add(const TensorDesc& desc) {
  add(desc.dtype(), desc.shape());
  const Layout& layout = desc.layout();
  words_.push_back(layout.block_count());
  for (int block = 0; block < layout.block_count(); ++block)
    words_.push_back(layout.block_size(block) << 8 | layout.block_axis(block));
  words_.append(desc.strides());
}

}  // namespace restride
