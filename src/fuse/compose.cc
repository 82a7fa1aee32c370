#include "fuse/compose.h"

#include <optional>

#include "fuse/axis_view.h"
#include "fuse/merge.h"
#include "fuse/scatter.h"
#include "fuse/sources.h"
#include "fuse/workspace.h"
#include "tensor/shape.h"

namespace restride::fuse {
namespace {

// A tensor's axes in logical order, each followed by its blocks: row-major order over these is that of the
// logical shape, once blocked axes are padded to whole blocks.
struct ExpandedAxes {
  Dims padded_shape;
  Dims extents;
  Dims strides;

  explicit ExpandedAxes(const TensorDesc& desc) {
    const Layout& layout = desc.layout();
    for (int axis = 0; axis < desc.rank(); ++axis) {
      extents.push_back(ceil_div(desc.shape()[axis], layout.lanes(axis)));
      strides.push_back(desc.strides()[axis]);
      padded_shape.push_back(extents.back() * layout.lanes(axis));
      for (int block = 0; block < layout.block_count(); ++block) {
        if (layout.block_axis(block) != axis) continue;
        extents.push_back(layout.block_size(block));
        strides.push_back(desc.strides()[desc.rank() + block]);
      }
    }
  }
};

struct Composed {
  DType dtype = u8;
  Dims shape;
  Pieces pieces;
  std::optional<AxisView> view;  // kept for the next user, which is often another part of a split
};

// The most pieces that a value may have. What the chain spells out (inputs, indices) is always affordable;
// what multiplies out of it is not.
size_t piece_cap(const Chain& chain) {
  size_t inputs = 0;
  size_t widest = 0;
  for (const Node* node : chain.nodes()) {
    if (node->kind == NodeKind::input) ++inputs;
    widest = std::max({widest, node->operands().size(), node->params.size() / kRunParams});
  }
  return 1024 + 16 * (inputs + widest);
}

class Composer {
 public:
  explicit Composer(const Chain& chain)
      : chain_(chain), cap_(piece_cap(chain)), values_(chain.nodes().size()), users_(chain.nodes().size()) {
    program_.passes.resize(1);
  }

  Program run(Span<const Node*> inputs, Span<const Node*> captured, Span<Value> results,
              Span<TensorDesc> outputs) {
    count_users(results);
    for (int i = 0; i < std::ssize(inputs); ++i) load(*inputs[i], {Space::input, i});
    for (int i = 0; i < std::ssize(captured); ++i) load(*captured[i], {Space::captured, i});
    for (const Node* node : chain_.nodes()) {
      if (node->kind == NodeKind::input || !is_needed(*node)) continue;
      value_of(node).pieces = apply(*node);
      for (const auto& operand : node->operands()) {
        if (--users_[chain_.position(operand.get())] == 0) value_of(operand.get()) = {};
      }
    }
    for (int i = 0; i < std::ssize(results); ++i) {
      if (results[i].size() != 0) store(value_of(results[i].node().get()), outputs[i], i);
    }
    if (program_.passes.size() == 1) forget_cuts();
    if (program_.cuts.size() > 1) reuse_workspace(program_);
    return std::move(program_);
  }

 private:
  Composed& value_of(const Node* node) { return values_[chain_.position(node)]; }

  bool is_needed(const Node& node) const { return node.size != 0 && users_[chain_.position(&node)] != 0; }

  void count_users(Span<Value> results) {
    for (const Value& result : results) ++users_[chain_.position(result.node().get())];
    for (auto next = chain_.nodes().rbegin(); next != chain_.nodes().rend(); ++next) {
      const Node& node = **next;
      value_of(&node).dtype = node.dtype;
      value_of(&node).shape = node.shape;
      if (!is_needed(node)) continue;
      for (const auto& operand : node.operands()) ++users_[chain_.position(operand.get())];
    }
  }

  // A later slice can drop all that was read from a cut.
  void forget_cuts() {
    std::erase_if(program_.passes.front(),
                  [](const Store& store) { return store.target.space == Space::workspace; });
    program_.cuts.clear();
    program_.workspace_size = 0;
  }

  Pieces apply(const Node& node) {
    switch (node.kind) {
      case NodeKind::constant:
        return {gather(sources_.constant(node.dtype, node.constants), {node.size}, {0})};
      case NodeKind::transpose: return transpose(node, value_of(node.operand.get()));
      case NodeKind::remap: return remap(node, value_of(node.operand.get()));
      case NodeKind::concat: return concat(node);
      case NodeKind::cast: return cast(node, value_of(node.operand.get()));
      default: return value_of(node.operand.get()).pieces;
    }
  }

  Pieces transpose(const Node& node, Composed& x) {
    const Dims result_strides = row_major_strides(node.shape, 1);
    Dims strides(node.shape.size());
    for (size_t axis = 0; axis < strides.size(); ++axis) strides[node.params[axis]] = result_strides[axis];
    return cutting_if_needed(x, node.operation, [&] { return scatter(x.pieces, x.shape, strides, 0, cap_); });
  }

  Pieces remap(const Node& node, Composed& operand) {
    const auto constant = [&](int64_t offset) {
      return sources_.constant(node.dtype,
                               std::string_view(node.constants).substr(offset, node.dtype.size()));
    };
    Composed result;
    Composed* x = &operand;
    for_each_axis_map(node, [&](const AxisMap& map) {
      result = remap_axis(*x, map, node.shape[map.axis], node.operation, constant);
      x = &result;
    });
    return std::move(result.pieces);
  }

  Composed remap_axis(Composed& x, const AxisMap& map, int64_t extent, const char* operation,
                      const AxisView::ConstantSource& constant) {
    Composed result{x.dtype, x.shape, {}, {}};
    result.shape[map.axis] = extent;
    if (product(result.shape) == 0) return result;
    result.pieces = cutting_if_needed(x, operation, [&] {
      if (!x.view || x.view->axis() != map.axis) x.view.emplace(x.pieces, x.shape, map.axis, cap_);
      return x.view->remap(map.runs, extent, constant);
    });
    merge(result.pieces);
    return result;
  }

  Pieces concat(const Node& node) {
    const size_t axis = node.params[0];
    const int64_t outer = product(Ints(node.shape).first(axis));
    const auto join = [&](size_t operand_cap, bool may_cut) {
      PieceList all(cap_);
      all.pieces.reserve(node.joined.size());
      int64_t offset = 0;
      for (const auto& operand : node.joined) {
        if (operand->size == 0) continue;
        Composed& x = value_of(operand.get());
        const int64_t row = operand->size / outer;
        const auto place = [&] {
          if (x.pieces.size() > operand_cap) throw TooManyPieces{};
          return scatter(x.pieces, {outer, row}, {node.size / outer, 1}, offset, operand_cap);
        };
        for (Piece& piece : may_cut ? cutting_if_needed(x, node.operation, place) : place())
          all.add(std::move(piece));
        offset += row;
      }
      merge(all.pieces);
      return std::move(all.pieces);
    };
    try {
      return join(cap_, false);
    } catch (const TooManyPieces&) {
      return join(cap_ / node.joined.size(), true);
    }
  }

  Pieces cast(const Node& node, Composed& x) {
    return cutting_if_needed(x, node.operation, [&] {
      Pieces pieces = x.pieces;
      for (Piece& piece : pieces) piece.source = sources_.cast(piece.source, node.dtype);
      return pieces;
    });
  }

  // Crops or zero-pads the ends of axes: the unused lanes of blocked layouts.
  Composed resized(Composed x, const Dims& shape) {
    const auto zero = [&](int64_t) { return sources_.constant(x.dtype, std::string(x.dtype.size(), '\0')); };
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const int64_t extent = x.shape[axis];
      if (extent == shape[axis]) continue;
      AxisMap map{axis, {{.count = std::min(extent, shape[axis])}}};
      if (extent < shape[axis])
        map.runs.push_back({.from = -1, .to = extent, .copies = shape[axis] - extent});
      x = remap_axis(x, map, shape[axis], "reorder", zero);
    }
    return x;
  }

  void load(const Node& node, Place place) {
    if (chain_.position(&node) < 0 || !is_needed(node)) return;
    const TensorDesc& desc = as_input(node).desc;
    const ExpandedAxes axes(desc);
    const Piece whole =
        gather(sources_.add(place, desc.dtype(), desc.byte_range()), axes.extents, axes.strides);
    value_of(&node) = resized({node.dtype, axes.padded_shape, {whole}, {}}, node.shape);
  }

  void store(const Composed& value, const TensorDesc& desc, int index) {
    const ExpandedAxes axes(desc);
    Composed x = resized({value.dtype, value.shape, value.pieces, {}}, axes.padded_shape);
    Pieces pieces =
        cutting_if_needed(x, "copy", [&] { return scatter(x.pieces, axes.extents, axes.strides, 0, cap_); });
    add_store({{Space::output, index}, x.dtype, std::move(pieces)});
  }

  // One operation on one dense piece always has a small description, so the second attempt succeeds.
  template <class Attempt>
  Pieces cutting_if_needed(Composed& x, const char* operation, Attempt attempt) {
    try {
      return attempt();
    } catch (const TooManyPieces&) {
      cut(x, operation);
      return attempt();
    }
  }

  void cut(Composed& x, const char* next_operation) {
    const Place workspace{Space::workspace, 0};
    const TensorDesc desc(x.dtype, x.shape);
    const int64_t offset = program_.workspace_size;
    program_.workspace_size += room_for(desc);
    if (program_.workspace_size > kMaxBytes)
      fail(next_operation, "the chain needs more than 2^60 bytes between its passes");
    const size_t pass =
        add_store({workspace, x.dtype, scatter(x.pieces, x.shape, desc.strides(), offset, SIZE_MAX)});
    program_.cuts.push_back({next_operation, desc, pass});
    pass_of_cut_at_[offset] = pass;
    x.pieces = {gather(sources_.add(workspace, x.dtype, {offset, offset + desc.byte_size()}), x.shape,
                       desc.strides())};
    x.pieces.front().src = offset;
    x.view.reset();
  }

  // Returns the pass that takes it: the earliest that it can join.
  size_t add_store(Store added) {
    size_t pass = 0;
    for (const Piece& piece : added.pieces) {
      const Source& source = program_.sources[piece.source];
      if (source.place.space == Space::workspace)
        pass = std::max(pass, pass_of_cut_at_[source.readable.begin] + 1);
    }
    if (pass == program_.passes.size()) program_.passes.emplace_back();
    program_.passes[pass].push_back(std::move(added));
    return pass;
  }

  const Chain& chain_;
  const size_t cap_;
  Program program_;
  Sources sources_{program_};
  std::vector<Composed> values_;
  std::vector<int> users_;
  std::map<int64_t, size_t> pass_of_cut_at_;
};

}  // namespace

Program compose(const Chain& chain, Span<const Node*> inputs, Span<const Node*> captured, Span<Value> results,
                Span<TensorDesc> outputs) {
  return Composer(chain).run(inputs, captured, results, outputs);
}

}  // namespace restride::fuse
