#include "chunks/follow_edges.h"

#include "chunks/axis_groups.h"
#include "ops/axis_map.h"
#include "ops/chain.h"
#include "tensor/shape.h"

namespace restride::chunks {
namespace {

// A map of more runs is a table of indices, which has no edges worth following.
constexpr size_t kMaxFollowedRuns = 8;
// Tiling a chunked axis more often than this makes chunks of whole tiles.
constexpr int64_t kMaxFollowedCopies = 64;

// Edges multiply with each tile and self-concat, even if a later slice drops them. Past this many on an axis
// the rest are not followed, and those chunks are divided by size alone.
constexpr size_t kMaxEdges = 1 << 20;

Grid one_chunk(Ints shape) {
  Grid grid;
  for (const int64_t extent : shape) grid.push_back({0, extent});
  return grid;
}

int64_t longest(const Edges& edges) {
  int64_t length = 0;
  for (size_t i = 1; i < edges.size(); ++i) length = std::max(length, edges[i] - edges[i - 1]);
  return length;
}

void add_images(const Edges& edges, const AxisRun& run, Edges& images) {
  const bool is_tiled = run.count > 1 && run.to_step == 1;
  const int64_t copies = is_tiled ? run.copies : 1;
  if (run.from < 0 || edges.size() == 2 || copies > kMaxFollowedCopies) return;
  for (int64_t copy = 0; copy < copies && images.size() < kMaxEdges; ++copy) {
    const int64_t start = run.to + copy * run.copy_step;
    if (copy > 0) images.push_back(start);
    for (const int64_t edge : edges) {
      const int64_t first_past =
          ceil_div(run.step > 0 ? edge - run.from : run.from - edge + 1, std::abs(run.step));
      if (first_past > 0 && first_past < run.count) images.push_back(start + first_past * run.to_step);
    }
  }
}

void follow_remap(const Node& node, const Grid& operand, Grid& grid) {
  grid = operand;
  for_each_axis_map(node, [&](const AxisMap& map) {
    grid[map.axis] = {0, node.shape[map.axis]};
    // The interleaved runs of sliding windows would each repeat the first one's edges, a little shifted.
    const bool is_interleaved = map.runs.front().to_step > map.runs.front().copies;
    if (!is_interleaved && map.runs.size() > kMaxFollowedRuns) return;
    for (const AxisRun& run : Span<AxisRun>(map.runs).first(is_interleaved ? 1 : map.runs.size()))
      add_images(operand[map.axis], run, grid[map.axis]);
  });
}

// Regrouped axes keep the number of elements in a chunk, and give them to the innermost axes first.
void follow_reshape(const Node& node, const Grid& operand, Grid& grid) {
  for (const AxisGroup& group : axis_groups(node.operand->shape, node.shape)) {
    if (group.from.size() == 1 && group.to.size() == 1) {
      grid[group.to.first] = operand[group.from.first];
      continue;
    }
    int64_t elements = 1;
    for (size_t axis = group.from.first; axis < group.from.end; ++axis) elements *= longest(operand[axis]);
    for (size_t axis = group.to.end; axis-- > group.to.first;) {
      for (int64_t edge = elements; edge < node.shape[axis] && grid[axis].size() < kMaxEdges;
           edge += elements)
        grid[axis].push_back(edge);
      elements = std::max<int64_t>(elements / node.shape[axis], 1);
    }
  }
}

Grid follow(const Node& node, const Chain& chain, const std::vector<Grid>& grids) {
  Grid grid = one_chunk(node.shape);
  int64_t offset = 0;
  for (const auto& operand : node.operands()) {
    if (operand->size == 0) continue;
    const Grid& from = grids[chain.position(operand.get())];
    if (node.kind == NodeKind::cast) grid = from;
    if (node.kind == NodeKind::remap) follow_remap(node, from, grid);
    if (node.kind == NodeKind::reshape) follow_reshape(node, from, grid);
    if (node.kind == NodeKind::transpose) {
      for (size_t axis = 0; axis < grid.size(); ++axis) grid[axis] = from[node.params[axis]];
    }
    if (node.kind == NodeKind::concat) {
      for (int64_t axis = 0; axis < std::ssize(grid); ++axis) {
        if (grid[axis].size() >= kMaxEdges) continue;
        for (const int64_t edge : from[axis])
          grid[axis].push_back(edge + (axis == node.params[0] ? offset : 0));
      }
      offset += operand->shape[node.params[0]];
    }
  }
  for (Edges& edges : grid) {
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  }
  return grid;
}

Edges divided(const Edges& edges, int64_t max_length) {
  Edges result{0};
  for (size_t i = 1; i < edges.size(); ++i) {
    for (int64_t parts = ceil_div(edges[i] - edges[i - 1], max_length); parts > 0; --parts)
      result.push_back(result.back() + ceil_div(edges[i] - result.back(), parts));
  }
  return result;
}

}  // namespace

Grid follow_edges(const Value& result, Span<Value> inputs, Span<Grid> grids, int64_t max_bytes) {
  const Chain chain({result});
  std::vector<Grid> followed(chain.nodes().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const int position = chain.position(inputs[i].node().get()); position >= 0)
      followed[position] = grids[i];
  }
  for (const Node* node : chain.nodes()) {
    Grid& grid = followed[chain.position(node)];
    if (grid.empty() && node->size != 0) grid = follow(*node, chain, followed);
  }

  Grid& grid = followed.back();
  Dims lengths;
  for (const Edges& edges : grid) lengths.push_back(longest(edges));
  while (product(lengths) > std::max<int64_t>(max_bytes / result.dtype().size(), 1)) {
    int64_t& length = *std::ranges::max_element(lengths);
    length = ceil_div(length, 2);
  }
  for (size_t axis = 0; axis < grid.size(); ++axis) grid[axis] = divided(grid[axis], lengths[axis]);
  return std::move(grid);
}

}  // namespace restride::chunks
