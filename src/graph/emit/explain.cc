// Names and reasons, in words.
#include "graph/emit/emit.h"
#include "tensor/fail.h"

namespace restride {

std::string_view to_string(Memory memory) {
  constexpr std::string_view kNames[] = {"arena", "fast", "input", "output", "constant"};
  return kNames[static_cast<int>(memory)];
}

std::string_view to_string(CopyReason reason) {
  constexpr std::string_view kNames[] = {"not_a_view",     "strides",     "alignment",      "layout",
                                         "block_boundary", "external",    "placed_already", "border",
                                         "pins_memory",    "fast_memory", "always_copy"};
  return kNames[static_cast<int>(reason)];
}

namespace graph {
namespace {

std::string quoted(const std::string& name) { return '\'' + name + '\''; }

std::string rules_of(const Port& port) {
  if (port.strides.empty()) return "compact strides";
  constexpr const char* kNames[] = {"compact", "any", "aligned ", "fixed "};
  std::string rules;
  for (const Stride& stride : port.strides) {
    rules += (rules.empty() ? "strides (" : ", ") + std::string(kNames[static_cast<int>(stride.rule)]);
    if (stride.bytes != 0) rules += std::to_string(stride.bytes);
  }
  return rules + ')';
}

std::string layout_name(const Layout& layout) { return layout.is_row_major() ? "row-major" : layout.name(); }

// A sentence about the port or the place of the tensor that refused.
std::string blame(const Draft& draft, const Refusal& refusal) {
  const Tensor& tensor = draft.forest[refusal.tensor];
  const std::string name = quoted(name_of(draft, refusal.tensor));
  const std::string who =
      quoted(tensor.owner->name) + (tensor.role == Role::computed ? " writes " : " reads ") + name;
  switch (refusal.reason) {
    case CopyReason::strides:
      return who + " with " + rules_of(*tensor.port) +
             (!refusal.strides.empty() ? text(", but as a view it would have ", Ints(refusal.strides))
                                       : ", which a view loses to an alias that saves more");
    case CopyReason::alignment:
      return text(who, " at a multiple of ", tensor.port->alignment, " bytes, which a view cannot promise");
    case CopyReason::layout:
      return who + " as " + layout_name(tensor.port->layout) + ", which is not how the other side lies";
    case CopyReason::external: return name + " lies in the caller's memory, and is needed in another place";
    case CopyReason::placed_already:
      return name + " has its place already" +
             (tensor.parent < 0 ? "" : ", in " + quoted(name_of(draft, tensor.parent)));
    case CopyReason::pins_memory:
      return "as a view, " + name + " would keep a far larger buffer alive at the peak";
    case CopyReason::fast_memory:
      return who + " to the fast memory, where the tensor that it joins does not fit";
    default: return "";
  }
}

std::string explanation(const Draft& draft, const Shortfall& shortfall) {
  if (shortfall.refusal.tensor >= 0) {
    if (std::string sentence = blame(draft, shortfall.refusal); !sentence.empty()) return sentence;
  }
  const Op& op = draft.dag->ops[shortfall.origin];
  const std::string operation = op.operation();
  switch (shortfall.refusal.reason) {
    case CopyReason::layout: return "the " + operation + " crosses the blocks of a blocked layout";
    case CopyReason::block_boundary: return "the " + operation + " cuts inside a block of a blocked layout";
    case CopyReason::external:
      return shortfall.is_constant
                 ? "a constant is needed in another place"
                 : "the " + operation + " is part of a larger tensor, and is needed in the caller's buffer";
    case CopyReason::placed_already:
      return draft.dag->selection(op)
                 ? "the " + operation + " is part of a larger tensor, and is needed in another"
                 : "the " + operation + " holds one value twice";
    case CopyReason::border:
      return shortfall.is_constant ? "no kernel writes the constant part of the " + operation
                                   : "the " + operation + " repeats elements around its operand";
    case CopyReason::always_copy: return "the graph was planned with always_copy";
    default:
      if (op.kind == OpKind::cast) return "a cast changes the elements";
      const bool is_alone = op.operands.size() == 1 && draft.dag->ops[op.operands[0]].is_source();
      return "no strides describe the result of this " + operation +
             (is_alone ? "" : " and the moves before it");
  }
}

void charge(const Draft& draft, const Shortfall& shortfall, int64_t bytes,
            std::vector<Schedule::Copy>& copies) {
  const Op& op = draft.dag->ops[shortfall.origin];
  const CopyReason reason = shortfall.refusal.reason;
  const auto same = std::ranges::find(copies, reason, &Schedule::Copy::reason);
  if (same != copies.end()) {
    same->bytes += bytes;
    return;
  }
  copies.push_back({.origin = op.origin->name.empty() ? op.operation() : op.origin->name,
                    .operation = op.operation(),
                    .tags = op.origin->tags,
                    .reason = reason,
                    .explanation = explanation(draft, shortfall),
                    .bytes = bytes,
                    .is_optional = reason == CopyReason::pins_memory || reason == CopyReason::fast_memory});
}

}  // namespace

std::vector<Schedule::Copy> explain(const Draft& draft, const Fill& fill, std::vector<Shortfall>& remaining) {
  std::vector<Schedule::Copy> copies;
  int64_t unexplained = fill.bytes();
  // Constant bytes can also be written along with others, in one fused pass.
  for (const bool is_constant : {fill.is_constant, !fill.is_constant}) {
    for (Shortfall& shortfall : remaining) {
      const int64_t bytes = shortfall.is_constant == is_constant ? std::min(shortfall.bytes, unexplained) : 0;
      if (bytes != 0) charge(draft, shortfall, bytes, copies);
      shortfall.bytes -= bytes;
      unexplained -= bytes;
    }
  }
  return copies;
}

std::string name_of(const Draft& draft, int id) {
  const Tensor& tensor = draft.forest[id];
  if (tensor.role == Role::scratch) return tensor.owner->name + ":scratch";
  if (tensor.role == Role::output) return tensor.owner->name;
  const Op& op = draft.op_of(id);
  const std::string name = op.label != nullptr
                               ? op.label->name
                               : op.origin->name + ':' + (op.is_source() ? "constant" : op.operation());
  const bool is_first = draft.forest.on_op(tensor.op).front() == id;
  return is_first || tensor.role == Role::computed ? name : name + '@' + tensor.owner->name;
}

}  // namespace graph
}  // namespace restride
