#include "graph/alias/widen.h"

namespace restride::graph {

const Placement& Widening::placement_of(int tensor) const {
  return std::ranges::find(relocation.placements, tensor, &std::pair<int, Placement>::first)->second;
}

void Widening::apply(Draft& draft) {
  draft.wishes[relocation.placements.front().first] = std::move(wish);
  draft.forest.apply(std::move(relocation));
}

std::optional<Widening> widen(const Draft& draft, int root, const Refusal& refusal) {
  const Tensor& tensor = draft.forest[root];
  const TensorDesc& desc = tensor.placement.desc;
  if (!tensor.is_in_arena() || !is_about_strides(refusal)) return std::nullopt;
  const Tensor& refusing = draft.forest[refusal.tensor];
  if (refusing.placement.desc.rank() != desc.rank()) return std::nullopt;

  const auto earlier = draft.wishes.find(root);
  Port wish =
      combined(earlier == draft.wishes.end() ? *tensor.port : earlier->second, *refusing.port, desc.rank());
  const std::optional<TensorDesc> wider = tightest(wish, desc.dtype(), desc.shape());
  // A fixed stride that was meant for a small part could blow up the whole.
  constexpr int64_t kMaxGrowth = 4;
  if (!wider || *wider == desc ||
      wider->byte_range().size() / kMaxGrowth > std::max(tensor.span(), refusing.span()))
    return std::nullopt;
  Relocation relocation = draft.forest.relocate(root, {*wider}, root, false);
  if (!relocation.is_possible) return std::nullopt;
  return Widening{std::move(wish), std::move(relocation)};
}

}  // namespace restride::graph
