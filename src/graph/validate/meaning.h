// What a graph's values should hold, worked out one operation at a time into memory of their own.
#pragma once

#include <unordered_map>

#include "graph/graph_impl.h"

namespace restride::graph {

/// Memory for one tensor, at a multiple of an alignment.
class Storage {
 public:
  explicit Storage(const TensorDesc& desc, int64_t alignment = 1);
  /// Sets every byte, those between the elements too.
  void set(uint8_t byte) const;

  View view;

 private:
  Buffer buffer_;
};

/// Bytes that depend on nothing but `seed`.
void fill_with_noise(const View& view, uint64_t seed);

/// The same for all bytes of the storage: an input may repeat its elements, and then cannot be copied to.
void fill_with_noise(const Storage& storage, uint64_t seed);

/// What the stand-in for a kernel writes to one output, or the caller to an input, in a run.
uint64_t seed_for(const Leaf& leaf, int run);

class Meaning {
 public:
  /// Borders that may hold anything are given the byte `stale`.
  Meaning(const Graph::Impl& graph, int run, uint8_t stale);

  /// Dense and row-major. Valid until the next call. A value is forgotten when the last kernel or output that
  /// reads it has asked for it.
  const View& take(const Value& value);

 private:
  std::vector<const Node*> operands_of(const Node& node) const;
  Storage evaluate(const Node& node) const;
  void release(const Node* node);

  const Graph::Impl& graph_;
  const int run_;
  const uint8_t stale_;
  std::unordered_map<const Node*, int> readers_;
  std::unordered_map<const Node*, Storage> values_;
  const Node* taken_ = nullptr;
};

}  // namespace restride::graph
