// Chains whose inputs lie in chunks, in other processes or in files: which parts of them does a window of the
// result need? Dask's front end is built on this.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "restride/value.h"

namespace restride {

/// For each axis, the lengths of the chunks along it. They add up to its extent.
using Chunking = std::vector<std::vector<int64_t>>;

struct Window {
  Dims offsets;
  Dims sizes;

  friend bool operator==(const Window&, const Window&) = default;
};

/// A window of one chunk of one input.
struct ChunkPart {
  int input = 0;
  /// The chunk's place in the grid.
  Dims chunk;
  /// Counted from the chunk's first element.
  Window window;
};

/// One result of a chain, to be made a window at a time. Any number of threads may use it at once.
class RESTRIDE_API ChunkedResult {
 public:
  /// Of `inputs`, only the types and shapes count. Any other input must have been made from a view.
  ChunkedResult(const Value& result, Span<Value> inputs, Span<Chunking> chunkings);

  /// Chunks for the result that follow those of the inputs through the chain, so that most read one chunk of
  /// each. Borders join their neighbours, and none has more than `max_bytes` or one element.
  Chunking suggest_chunking(int64_t max_bytes) const;

  /// What a window of the result reads. If the window takes one pass, it reads from every part listed.
  std::vector<ChunkPart> parts_read(const Window& window) const;

  /// That window, from a value for each of those parts, in their order. Their strides are free.
  Value assemble(const Window& window, Span<Value> parts) const;

 private:
  using PartSource = std::function<Value(const ChunkPart&, DType)>;
  Value narrow(const Window& window, const PartSource& source) const;
  std::vector<bool> find_read(const Window& window, std::vector<ChunkPart>& candidates) const;

  Value result_;
  std::vector<Value> inputs_;
  std::unordered_map<const Node*, int> numbers_;
  /// By input and axis: where each chunk starts, and then the extent.
  std::vector<std::vector<std::vector<int64_t>>> edges_;
};

}  // namespace restride
