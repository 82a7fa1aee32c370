#include "chunks/follow_edges.h"
#include "chunks/narrow.h"
#include "fuse/compose.h"
#include "restride/chunks.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr const char* kName = "chunks";
// Narrowing recurses, with about 2 KiB of stack for each step.
constexpr int kMaxDepth = 500;

chunks::Grid grid_of(const Chunking& chunking, const Value& input, size_t index) {
  if (std::ssize(chunking) != input.rank())
    fail(kName, "input ", index, " has shape ", input.shape(), ", but chunks for ", chunking.size(), " axes");
  chunks::Grid grid;
  for (const std::vector<int64_t>& lengths : chunking) {
    const size_t axis = grid.size();
    chunks::Edges& edges = grid.emplace_back(1, 0);
    for (const int64_t length : lengths) edges.push_back(checked_add(kName, edges.back(), length));
    if (!std::ranges::is_sorted(edges) || edges.back() != input.shape()[axis]) {
      fail(kName, "lengths ", Ints(lengths), " do not divide axis ", axis, " of input ", index,
           ", which has shape ", input.shape());
    }
  }
  return grid;
}

// Calls `source` for each chunk that `window` touches, and joins what it gives.
template <class Source>
Value join_chunks(const chunks::Grid& grid, const Window& window, ChunkPart& part, size_t axis,
                  const Source& source) {
  if (axis == grid.size()) return source(part);
  const chunks::Edges& edges = grid[axis];
  const int64_t begin = window.offsets[axis], end = begin + window.sizes[axis];
  std::vector<Value> parts;
  for (auto edge = std::ranges::upper_bound(edges, begin) - 1; *edge < end; ++edge) {
    part.chunk[axis] = edge - edges.begin();
    part.window.offsets[axis] = std::max(begin, *edge) - *edge;
    part.window.sizes[axis] = std::min(end, edge[1]) - std::max(begin, *edge);
    if (part.window.sizes[axis] > 0) parts.push_back(join_chunks(grid, window, part, axis + 1, source));
  }
  return parts.size() == 1 ? parts[0] : concatenate(parts, static_cast<int64_t>(axis));
}

}  // namespace

ChunkedResult::ChunkedResult(const Value& result, Span<Value> inputs, Span<Chunking> chunkings)
    : result_(result), inputs_(inputs.begin(), inputs.end()) {
  if (chunkings.size() != inputs.size())
    fail(kName, "got chunks for ", chunkings.size(), " inputs, but there are ", inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Node* node = inputs[i].node().get();
    if (node->kind != NodeKind::input) fail(kName, "input ", i, " is the result of ", node->operation);
    if (!numbers_.emplace(node, i).second) fail(kName, "input ", i, " is listed twice");
    edges_.push_back(grid_of(chunkings[i], inputs[i], i));
  }

  const Chain chain({result});
  std::vector<int> depths;
  for (const Node* node : chain.nodes()) {
    if (node->kind == NodeKind::input && !as_input(*node).is_bound && !numbers_.contains(node))
      fail(kName, "the result reads ", as_input(*node).desc.to_string(),
           ", which has no address and no chunks");
    int depth = 0;
    for (const auto& operand : node->operands())
      depth = std::max(depth, depths[chain.position(operand.get())] + 1);
    if (depth > kMaxDepth) fail(kName, "the chain is more than ", kMaxDepth, " operations deep");
    depths.push_back(depth);
  }
}

Chunking ChunkedResult::suggest_chunking(int64_t max_bytes) const {
  Chunking chunking;
  if (result_.size() == 0) {
    for (const int64_t extent : result_.shape()) chunking.push_back({extent});
    return chunking;
  }
  for (const chunks::Edges& edges : chunks::follow_edges(result_, inputs_, edges_, max_bytes)) {
    std::vector<int64_t>& lengths = chunking.emplace_back();
    for (size_t i = 1; i < edges.size(); ++i) lengths.push_back(edges[i] - edges[i - 1]);
  }
  return chunking;
}

Value ChunkedResult::narrow(const Window& window, const PartSource& source) const {
  if (slice(result_, window.offsets, window.sizes).size() == 0)
    return full(result_.dtype(), window.sizes, {});
  return chunks::narrow(result_, window, [&](const Value& input, const Window& read) {
    const auto found = numbers_.find(input.node().get());
    if (found == numbers_.end()) return slice(input, read.offsets, read.sizes);
    ChunkPart part{found->second, read.offsets, read};
    return join_chunks(edges_[part.input], read, part, 0,
                       [&](const ChunkPart& each) { return source(each, input.dtype()); });
  });
}

// A window that has come back through a reshape or a step may touch chunks of which it needs nothing. The
// composed index map tells: they are the source of no piece.
std::vector<bool> ChunkedResult::find_read(const Window& window, std::vector<ChunkPart>& candidates) const {
  std::vector<Value> stand_ins;
  const Value narrowed = narrow(window, [&](const ChunkPart& part, DType dtype) {
    candidates.push_back(part);
    return stand_ins.emplace_back(TensorDesc(dtype, part.window.sizes));
  });
  const Chain chain({narrowed});
  std::vector<const Node*> parts, captured;
  parts.reserve(stand_ins.size());
  for (const Value& stand_in : stand_ins) parts.push_back(stand_in.node().get());
  for (const Node* node : chain.inputs()) {
    if (as_input(*node).is_bound) captured.push_back(node);
  }

  const fuse::Program program =
      fuse::compose(chain, parts, captured, {narrowed}, {TensorDesc(narrowed.dtype(), narrowed.shape())});
  std::vector<bool> is_read(parts.size());
  for (const fuse::Pass& pass : program.passes) {
    for (const fuse::Store& store : pass) {
      for (const fuse::Piece& piece : store.pieces) {
        const fuse::Place place = program.sources[piece.source].place;
        if (place.space == fuse::Space::input) is_read[place.index] = true;
      }
    }
  }
  return is_read;
}

std::vector<ChunkPart> ChunkedResult::parts_read(const Window& window) const {
  std::vector<ChunkPart> candidates, parts;
  const std::vector<bool> is_read = find_read(window, candidates);
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (is_read[i]) parts.push_back(std::move(candidates[i]));
  }
  return parts;
}

Value ChunkedResult::assemble(const Window& window, Span<Value> parts) const {
  std::vector<ChunkPart> candidates;
  const std::vector<bool> is_read = find_read(window, candidates);
  if (const auto count = std::ranges::count(is_read, true); count != std::ssize(parts))
    fail(kName, "got ", counted(parts.size(), "part", "parts"), ", but the window reads ", count);

  size_t candidate = 0, next = 0;
  return narrow(window, [&](const ChunkPart& part, DType dtype) {
    if (!is_read[candidate++]) return full(dtype, part.window.sizes, {});
    const Value& given = parts[next++];
    if (given.dtype() != dtype || given.shape() != part.window.sizes) {
      fail(kName, "the part of chunk ", part.chunk, " of input ", part.input, " is ", given.dtype(), ' ',
           given.shape(), ", but should be ", dtype, ' ', part.window.sizes);
    }
    return given;
  });
}

}  // namespace restride
