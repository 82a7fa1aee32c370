#include "chunks/narrow.h"

#include <map>

#include "chunks/axis_groups.h"
#include "chunks/narrow_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride::chunks {
namespace {

// The place in row-major order of a window's first element on some axes, and of the one after its last.
Interval flat_interval(const Window& window, Ints shape, Axes axes) {
  int64_t first = 0, last = 0;
  for (size_t axis = axes.first; axis < axes.end; ++axis) {
    first = first * shape[axis] + window.offsets[axis];
    last = last * shape[axis] + window.offsets[axis] + window.sizes[axis] - 1;
  }
  return {first, last + 1};
}

// Makes a window, on some axes, the smallest one that holds `flat` and is unbroken in row-major order.
void enclose(Interval flat, Ints shape, Axes axes, Window& window) {
  int64_t inner = product(axes.of(shape));
  bool is_whole = false;
  for (size_t axis = axes.first; axis < axes.end; ++axis) {
    inner /= shape[axis];
    const int64_t first = is_whole ? 0 : flat.begin / inner % shape[axis];
    const int64_t last = is_whole ? shape[axis] - 1 : (flat.end - 1) / inner % shape[axis];
    window.offsets[axis] = first;
    window.sizes[axis] = last - first + 1;
    is_whole = is_whole || first != last;
  }
}

class Narrower {
 public:
  explicit Narrower(const InputWindows& input_windows) : input_windows_(input_windows) {}

  Value window_of(const std::shared_ptr<const Node>& node, const Window& window) {
    Key key{node.get(), {window.offsets.begin(), window.offsets.end()}};
    key.second.append_range(window.sizes);
    if (const auto found = made_.find(key); found != made_.end()) return found->second;
    return made_.emplace(std::move(key), make(node, window)).first->second;
  }

 private:
  using Key = std::pair<const Node*, std::vector<int64_t>>;

  Value make(const std::shared_ptr<const Node>& node, const Window& window) {
    switch (node->kind) {
      case NodeKind::constant: return full(node->dtype, window.sizes, constant_of(*node, 0));
      case NodeKind::reshape: return of_reshape(*node, window);
      case NodeKind::transpose: return of_transpose(*node, window);
      case NodeKind::remap: return of_remap(*node, window);
      case NodeKind::concat: return of_concat(*node, window);
      case NodeKind::cast: return astype(window_of(node->operand, window), node->dtype);
      case NodeKind::input: break;
    }
    return input_windows_(Value(node), window);
  }

  static Scalar constant_of(const Node& node, int64_t offset) {
    return Scalar::from_bytes(&node.constants[offset], node.dtype.size());
  }

  Value of_transpose(const Node& node, const Window& window) {
    Window source = window;
    for (size_t axis = 0; axis < node.shape.size(); ++axis) {
      source.offsets[node.params[axis]] = window.offsets[axis];
      source.sizes[node.params[axis]] = window.sizes[axis];
    }
    return transposed(node.operation, window_of(node.operand, source), node.params);
  }

  Value of_concat(const Node& node, const Window& window) {
    const int64_t axis = node.params[0];
    std::vector<Value> parts;
    Window part = window;
    int64_t begin = window.offsets[axis];
    for (const auto& operand : node.joined) {
      part.offsets[axis] = std::max<int64_t>(begin, 0);
      part.sizes[axis] = std::min(begin + window.sizes[axis], operand->shape[axis]) - part.offsets[axis];
      if (part.sizes[axis] > 0) parts.push_back(window_of(operand, part));
      begin -= operand->shape[axis];
      if (begin + window.sizes[axis] <= 0) break;
    }
    return concatenate(parts, axis);
  }

  // In each group of axes, the operand's window is flattened, cut to whole rows of the result, and folded.
  Value of_reshape(const Node& node, const Window& window) {
    const Dims& from = node.operand->shape;
    Window rows = window;
    Window source{Dims(from.size(), 0), from};
    Dims flat_shape;
    Window flat;
    for (const AxisGroup& group : axis_groups(from, node.shape)) {
      enclose(flat_interval(window, node.shape, group.to), node.shape, group.to, rows);
      const Interval needed = flat_interval(rows, node.shape, group.to);
      enclose(needed, from, group.from, source);
      const Interval held = flat_interval(source, from, group.from);
      flat_shape.push_back(held.size());
      flat.offsets.push_back(needed.begin - held.begin);
      flat.sizes.push_back(needed.size());
    }
    Dims offsets = window.offsets;
    for (size_t axis = 0; axis < offsets.size(); ++axis) offsets[axis] -= rows.offsets[axis];
    const Value flattened = reshaped(node.operation, window_of(node.operand, source), flat_shape);
    return slice(reshaped(node.operation, slice(flattened, flat.offsets, flat.sizes), rows.sizes), offsets,
                 window.sizes);
  }

  Value of_remap(const Node& node, const Window& window) {
    std::vector<NarrowMap> maps;
    for_each_axis_map(node, [&](const AxisMap& map) {
      const int64_t begin = window.offsets[map.axis];
      maps.push_back(narrow_map(map, {begin, begin + window.sizes[map.axis]}));
    });
    Remap remap(node.operation, join_reads(node, window, maps));
    for (const NarrowMap& map : maps) {
      remap.begin_axis(map.axis, window.sizes[map.axis]);
      for (const AxisRun& run : map.runs) {
        if (run.from < 0) {
          remap.add_constant(constant_of(node, ~run.from), run.to, run.copies);
        } else {
          remap.add(run);
        }
      }
    }
    return remap.finish();
  }

  // What `maps` read of the operand, laid end to end on each of their axes.
  Value join_reads(const Node& node, Window window, Span<NarrowMap> maps) {
    if (maps.empty()) {
      return product(window.sizes) == 0 ? full(node.dtype, window.sizes, {})
                                        : window_of(node.operand, window);
    }
    const NarrowMap& map = maps.front();
    std::vector<Value> parts;
    for (const Interval read : map.reads.empty() ? std::vector<Interval>{{0, 0}} : map.reads) {
      window.offsets[map.axis] = read.begin;
      window.sizes[map.axis] = read.size();
      parts.push_back(join_reads(node, window, maps.subspan(1)));
    }
    return parts.size() == 1 ? parts[0] : concatenate(parts, map.axis);
  }

  const InputWindows& input_windows_;
  std::map<Key, Value> made_;
};

}  // namespace

Value narrow(const Value& value, const Window& window, const InputWindows& input_windows) {
  return Narrower(input_windows).window_of(value.node(), window);
}

}  // namespace restride::chunks
