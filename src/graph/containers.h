// Containers for a record per node. A large graph outgrows the caches, and planning it then costs what its
// cache misses and page faults do. These keep what is made together close together.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/huge_pages.h"
#include "ops/node.h"

namespace restride::graph {

/// The numbers of a few operations or tensors.
using Ids = SmallVector<int, 2>;

/// Makes room at once, since growing by doubling would touch three times the memory.
template <class T>
void reserve_table(std::vector<T>& table, size_t count) {
  table.reserve(count);
  ask_for_huge_pages(table.data(), table.capacity() * sizeof(T));
}

inline size_t mixed(size_t hash, int64_t item) { return (hash ^ hash >> 32 ^ item) * 0x9e3779b97f4a7c15; }

/// A vector in which an item can also be found by a hash. Close hashes are close in memory.
template <class T>
class HashedList {
 public:
  size_t size() const { return entries_.size(); }
  void reserve(size_t count) {
    reserve_table(entries_, count);
    // An odd length spreads hashes that lie a power of two apart.
    heads_.assign(kHeadsPerEntry * entries_.capacity() + 1, kNone);
    for (size_t i = 0; i < entries_.size(); ++i) link(i);
  }

  /// Invalidates pointers to the items.
  T& add(size_t hash, T item) {
    if (entries_.size() == entries_.capacity()) reserve(2 * entries_.size() + 8);
    entries_.push_back({hash, kNone, std::move(item)});
    link(entries_.size() - 1);
    return entries_.back().item;
  }

  template <class Matches>
  const T* find(size_t hash, Matches matches) const {
    if (entries_.empty()) return nullptr;
    for (int i = heads_[hash % heads_.size()]; i != kNone; i = entries_[i].next) {
      if (entries_[i].hash == hash && matches(entries_[i].item)) return &entries_[i].item;
    }
    return nullptr;
  }

 private:
  static constexpr int kNone = -1;
  static constexpr size_t kHeadsPerEntry = 4;

  struct Entry {
    size_t hash;
    int next;
    T item;
  };

  void link(size_t i) {
    entries_[i].next = std::exchange(heads_[entries_[i].hash % heads_.size()], static_cast<int>(i));
  }

  std::vector<Entry> entries_;
  std::vector<int> heads_;
};

/// The nodes must stay alive.
template <class T>
class NodeMap {
 public:
  size_t size() const { return list_.size(); }
  void reserve(size_t count) { list_.reserve(count); }

  /// Of a node that has no item yet. Invalidates pointers to the items.
  T& add(const Node* node, T item) { return list_.add(hash_of(node), std::move(item)); }
  const T* find(const Node* node) const {
    return list_.find(hash_of(node), [](const T&) { return true; });
  }
  T* find(const Node* node) { return const_cast<T*>(std::as_const(*this).find(node)); }

 private:
  // Live nodes do not overlap, so no two have the same.
  static size_t hash_of(const Node* node) { return reinterpret_cast<uintptr_t>(node) / sizeof(Node); }

  HashedList<T> list_;
};

}  // namespace restride::graph
