#include "fuse/compose.h"

#include <optional>

#include "fuse/axis_view.h"
#include "fuse/expanded_axes.h"
#include "fuse/merge.h"
#include "fuse/passes.h"
#include "fuse/scatter.h"

namespace restride::fuse {
namespace {

// The zero in unused lanes is the one constant whose bytes the chain does not spell out.
constexpr int64_t kMaxLaneBytes = 64 << 10;

struct Composed {
  DType dtype = u8;
  Dims shape;
  Pieces pieces;
  std::unique_ptr<AxisView> view;  // kept for the next user, which is often another part of a split
  int users = 0;                   // that are still to come
};

class Composer {
 public:
  explicit Composer(const Chain& chain) : chain_(chain), budget_(chain), values_(chain.nodes().size()) {}

  Program run(Span<const Node*> inputs, Span<const Node*> captured, Span<Value> results,
              Span<TensorDesc> outputs) && {
    count_users(results);
    program_.sources.reserve(inputs.size() + captured.size() + 1);
    for (int i = 0; i < std::ssize(inputs); ++i) load(*inputs[i], {Space::input, i});
    for (int i = 0; i < std::ssize(captured); ++i) load(*captured[i], {Space::captured, i});
    for (size_t at = 0; at < values_.size(); ++at) {
      const Node& node = *chain_.nodes()[at];
      if (values_[at].users == 0 || node.kind == NodeKind::input) continue;
      values_[at] = {node.dtype, node.shape, apply(node), {}, values_[at].users};
      for (const auto& operand : node.operands()) {
        if (Composed& x = value_of(operand.get()); --x.users == 0) x = {};
      }
    }
    for (int i = 0; i < std::ssize(results); ++i) {
      if (results[i].size() != 0) store(value_of(results[i].node().get()), outputs[i], i);
    }
    passes_.finish();
    return std::move(program_);
  }

 private:
  Composed& value_of(const Node* node) { return values_[chain_.position(node)]; }

  // An empty value counts as unused, and so do those that only it reads.
  void count_users(Span<Value> results) {
    for (const Value& result : results) ++value_of(result.node().get()).users;
    for (size_t at = values_.size(); at-- > 0;) {
      const Node& node = *chain_.nodes()[at];
      if (node.size == 0) values_[at].users = 0;
      if (values_[at].users == 0) continue;
      for (const auto& operand : node.operands()) ++value_of(operand.get()).users;
    }
  }

  Pieces apply(const Node& node) {
    switch (node.kind) {
      case NodeKind::constant:
        return {strided_piece(sources_.constant(node.dtype, node.constants), {node.size}, {0})};
      case NodeKind::transpose: return transpose(node, value_of(node.operand.get()));
      case NodeKind::remap: return remap(node, value_of(node.operand.get()));
      case NodeKind::concat: return concat(node);
      case NodeKind::cast: return cast(node, value_of(node.operand.get()));
      default: return reshape(node, value_of(node.operand.get()));
    }
  }

  Pieces reshape(const Node& node, Composed& x) {
    return x.users == 1 ? std::move(x.pieces) : step(x, node.operation, 0, [&] { return x.pieces; });
  }

  Pieces transpose(const Node& node, Composed& x) {
    const Dims result_strides = row_major_strides(node.shape, 1);
    Dims strides(node.shape.size());
    for (size_t axis = 0; axis < strides.size(); ++axis) strides[node.params[axis]] = result_strides[axis];
    return step(x, node.operation, 0, [&] { return scatter(x.pieces, x.shape, strides, 0, budget_.cap()); });
  }

  Pieces remap(const Node& node, Composed& operand) {
    const auto constant = [&](int64_t offset) {
      return sources_.constant(node.dtype,
                               std::string_view(node.constants).substr(offset, node.dtype.size()));
    };
    if (node.operand->size == 0) operand = {node.dtype, node.operand->shape, {}, {}};  // it is only padded
    std::optional<Composed> result;
    for_each_axis_map(node, [&](const AxisMap& map) {
      result = remap_axis(result ? *result : operand, node.operation, map, node.shape[map.axis], constant);
    });
    return std::move(result->pieces);
  }

  Composed remap_axis(Composed& x, const char* operation, const AxisMap& map, int64_t extent,
                      const AxisView::ConstantSource& constant) {
    Composed result{x.dtype, x.shape, {}, {}};
    result.shape[map.axis] = extent;
    if (product(result.shape) == 0) return result;
    result.pieces = step(x, operation, map.runs.size(), [&] {
      if (!x.view || x.view->axis() != map.axis)
        x.view = std::make_unique<AxisView>(x.pieces, x.shape, map.axis, budget_);
      return x.view->remap(map.runs, extent, constant, budget_);
    });
    merge(result.pieces);
    return result;
  }

  // If the whole has too many pieces, each operand must keep to an equal share.
  Pieces concat(const Node& node) {
    const size_t count = node.joined.size();
    const auto freely = [&](Composed& x, auto place) { return place(x, budget_.cap()); };
    const auto within_share = [&](Composed& x, auto place) {
      try {
        return place(x, budget_.cap() / count);
      } catch (const TooManyPieces&) {
        cut(x, node.operation);
        return place(x, 1);
      }
    };
    std::optional<Pieces> pieces = try_step(count, [&] { return join(node, freely); });
    if (!pieces) pieces = try_step(count, [&] { return join(node, within_share); });
    merge(pieces.value());
    return *std::move(pieces);
  }

  template <class Policy>
  Pieces join(const Node& node, Policy policy) {
    const int64_t outer = product(Ints(node.shape).first(node.params[0]));
    PieceList all(budget_.cap());
    all.pieces.reserve(node.joined.size());
    int64_t offset = 0;
    for (const auto& operand : node.joined) {
      const int64_t row = operand->size / outer;
      if (row == 0) continue;
      const auto place = [&](const Composed& x, size_t cap) {
        if (x.pieces.size() > cap) throw TooManyPieces{};
        return scatter(x.pieces, {outer, row}, {node.size / outer, 1}, offset, cap);
      };
      for (Piece& piece : policy(value_of(operand.get()), place)) all.add(std::move(piece));
      offset += row;
    }
    return std::move(all.pieces);
  }

  Pieces cast(const Node& node, Composed& x) {
    return step(x, node.operation, 0, [&] {
      Pieces pieces = x.pieces;
      for (Piece& piece : pieces) piece.source = sources_.cast(piece.source, node.dtype);
      return pieces;
    });
  }

  // Crops or zero-pads the ends of axes: the unused lanes of blocked layouts. Nothing if there are none.
  std::optional<Composed> resized(Composed& x, const Dims& shape) {
    const auto zero = [&](int64_t) {
      if (x.dtype.size() > kMaxLaneBytes)
        fail("reorder", "unused lanes of ", x.dtype, " exceed the limit of ", kMaxLaneBytes, " bytes each");
      return sources_.constant(x.dtype, std::string(x.dtype.size(), '\0'));
    };
    std::optional<Composed> result;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const int64_t extent = x.shape[axis];
      if (extent == shape[axis]) continue;
      AxisMap map{axis, {{.count = std::min(extent, shape[axis])}}};
      if (extent < shape[axis])
        map.runs.push_back({.from = -1, .to = extent, .copies = shape[axis] - extent});
      result = remap_axis(result ? *result : x, "reorder", map, shape[axis], zero);
    }
    return result;
  }

  void load(const Node& node, Place place) {
    const int at = chain_.position(&node);
    if (at < 0 || values_[at].users == 0) return;
    const TensorDesc& desc = as_input(node).desc;
    const ExpandedAxes axes(desc);
    Composed& x = values_[at];
    x.dtype = desc.dtype();
    x.shape = axes.padded_shape;
    x.pieces.push_back(
        strided_piece(sources_.add(place, x.dtype, desc.byte_range()), axes.extents, axes.strides));
    if (std::optional<Composed> cropped = resized(x, desc.shape()))
      x = {x.dtype, desc.shape(), std::move(cropped->pieces), {}, x.users};
  }

  void store(Composed& value, const TensorDesc& desc, int index) {
    const ExpandedAxes axes(desc);
    std::optional<Composed> padded = resized(value, axes.padded_shape);
    Composed& x = padded ? *padded : value;
    const auto place = [&] { return scatter(x.pieces, axes.extents, axes.strides, 0, budget_.cap()); };
    passes_.add({{Space::output, index}, x.dtype, step(x, "copy", 0, place)});
  }

  // Nothing if the attempt takes more pieces than the budget allows a step with so many items.
  template <class Attempt>
  std::optional<Pieces> try_step(size_t items, Attempt attempt) {
    budget_.begin_step(items);
    try {
      Pieces pieces = attempt();
      budget_.spend(pieces.size());
      return pieces;
    } catch (const TooManyPieces&) {
      budget_.spend(budget_.cap());
      return std::nullopt;
    }
  }

  // One operation on one dense piece always has a small description, so an attempt after a cut succeeds.
  template <class Attempt>
  Pieces step(Composed& x, const char* operation, size_t items, Attempt attempt) {
    std::optional<Pieces> pieces = try_step(items, [&] {
      if (x.pieces.size() > budget_.cap()) throw TooManyPieces{};
      return attempt();
    });
    if (pieces) return *std::move(pieces);
    cut(x, operation);
    return try_step(items, attempt).value();
  }

  void cut(Composed& x, const char* next_operation) {
    x.pieces = {passes_.cut(std::move(x.pieces), {x.dtype, x.shape}, next_operation)};
    x.view.reset();
  }

  const Chain& chain_;
  Budget budget_;
  Program program_;
  Sources sources_{program_};
  Passes passes_{program_, sources_};
  std::vector<Composed> values_;
};

}  // namespace

Program compose(const Chain& chain, Span<const Node*> inputs, Span<const Node*> captured, Span<Value> results,
                Span<TensorDesc> outputs) {
  return Composer(chain).run(inputs, captured, results, outputs);
}

}  // namespace restride::fuse
