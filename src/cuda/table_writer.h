#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "cuda/kernel/tables.h"
#include "cuda/nest.h"

namespace restride::cuda {

/// A job that has been written to the tables.
struct Job {
  TableOffset at;
  int64_t tiles;
};

/// For a factor of a job's tiles. One that does not fit is refused when the grid is laid out.
inline Divisor<uint32_t> tile_divisor(int64_t count) {
  return Divisor<uint32_t>::of(std::min<int64_t>(count, INT32_MAX));
}

/// What a launch needs besides the addresses.
struct Launch {
  Grid grid;
  uint32_t blocks;
  /// What each slot addresses. For constants, that is the tables.
  std::vector<fuse::Place> places;
};

/// Builds the tables of a plan, one launch after another.
class TableWriter {
 public:
  explicit TableWriter(const fuse::Program& program) : program_(program) {}

  /// Equal lists are stored once.
  template <class T>
  TableOffset add(const std::vector<T>& items) {
    return add_bytes({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)});
  }

  template <class T>
  List add_list(const std::vector<T>& items) {
    return {add(items), static_cast<uint32_t>(items.size())};
  }

  /// The place `offset` bytes into a track's tensor. A constant is repeated over at least `length` bytes.
  Origin origin(const Track& track, int64_t offset, int64_t length);

  bool has_room_for_job() const { return places_.size() + kMaxCursors <= kMostAddresses; }
  /// Ends a launch: lays out the grid of the jobs written since the last.
  Launch finish_launch(std::span<const Job> jobs);

  const std::string& bytes() const { return bytes_; }

 private:
  TableOffset add_bytes(std::string_view added);
  uint16_t slot_of(fuse::Place place);

  const fuse::Program& program_;
  std::string bytes_;
  std::unordered_map<size_t, TableOffset> by_hash_;
  std::vector<fuse::Place> places_;
  std::map<fuse::Place, uint16_t> slots_;
};

}  // namespace restride::cuda
