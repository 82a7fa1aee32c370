#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "cuda/kernel/staged.h"
#include "tensor/fail.h"

namespace restride::cuda {

/// A stretch of device memory.
struct Allocation {
  Address begin = 0;
  Address end = 0;

  bool holds(Address address, size_t size) const { return address >= begin && address + size <= end; }
};

/// The kernel's `Machine` on the CPU. Threads run one after another, each up to its next barrier.
class CheckedMachine {
 public:
  /// `memory` is all that loads and stores may touch, in order.
  CheckedMachine(Allocation tables, std::span<const Address> addresses, std::span<const Allocation> memory)
      : tables_(tables), addresses_(addresses), memory_(memory) {}

  /// What an earlier block left in shared memory reads as noise.
  void start_block() { first_phase_ = ++phase_; }
  /// From now on, a store must find its value there already. If all blocks pass that when they run again,
  /// none has undone another's work, or depends on it or on noise.
  void start_replay() { is_replay_ = true; }

  template <class Work>
  void for_each_thread(Work work) {
    for (thread_ = 0; thread_ < kThreads; ++thread_) work(thread_);
  }
  void sync() {
    if (thread_ != kAll) fault("a barrier of its own, after phase ", phase_ - first_phase_);
    ++phase_;
  }
  template <class Work>
  bool sync_any(Work work) {
    bool any = false;
    for_each_thread([&](uint32_t thread) { any = work(thread) || any; });
    sync();
    return any;
  }

  template <class T>
  T load(Address address) {
    check_global(address, sizeof(T), last_read_);
    return read<T>(address);
  }
  template <class T>
  void store(Address address, const T& value) {
    check_global(address, sizeof value, last_written_);
    if (!is_replay_) {
      std::memcpy(reinterpret_cast<void*>(address), &value, sizeof value);
    } else if (std::memcmp(reinterpret_cast<const void*>(address), &value, sizeof value) != 0) {
      fault("a race: a store whose value depends on the order of blocks, at ", address);
    }
  }

  template <class T>
  T table(TableOffset first, uint32_t index = 0) const {
    const size_t offset = first + size_t{index} * sizeof(T);
    if (!tables_.holds(tables_.begin + offset, sizeof(T))) fault("a read past the tables, at ", offset);
    check_aligned(tables_.begin + offset, alignof(T));
    return read<T>(tables_.begin + offset);
  }
  Address address(uint32_t slot) const {
    if (slot >= addresses_.size()) fault("a read past the addresses, at ", slot);
    return addresses_[slot];
  }

  template <class T>
  T shared(uint32_t offset) {
    check_shared(offset, sizeof(T));
    for (uint32_t at = offset / 4; at < (offset + sizeof(T) + 3) / 4; ++at) {
      Lane& lane = lanes_[at];
      if (lane.written.is_by_another(phase_, thread_)) fault("a race: a read after a write, at ", 4 * at);
      if (lane.written.phase < first_phase_) contents_[at] = ~(phase_ + at) * 0x9e3779b9;
      lane.read = {phase_, lane.read.is_by_another(phase_, thread_) ? kSeveral : thread_};
    }
    T value;
    std::memcpy(&value, reinterpret_cast<const char*>(contents_.data()) + offset, sizeof value);
    return value;
  }
  template <class T>
  void share(uint32_t offset, const T& value) {
    static_assert(sizeof value % 4 == 0, "races are tracked by whole lanes");
    check_shared(offset, sizeof value);
    for (uint32_t at = offset / 4; at < (offset + sizeof value) / 4; ++at) {
      Lane& lane = lanes_[at];
      if (lane.written.is_by_another(phase_, thread_) || lane.read.is_by_another(phase_, thread_))
        fault("a race: a write after another access, at ", 4 * at);
      lane.written = {phase_, thread_};
    }
    std::memcpy(&contents_[offset / 4], &value, sizeof value);
  }

 private:
  static constexpr uint32_t kAll = kThreads;
  static constexpr uint32_t kSeveral = kThreads + 1;

  struct Access {
    uint32_t phase = 0;
    uint32_t thread = 0;
    bool is_by_another(uint32_t now, uint32_t self) const { return phase == now && thread != self; }
  };
  struct Lane {
    Access read;
    Access written;
  };

  template <class T>
  static T read(Address address) {
    T value;
    std::memcpy(static_cast<void*>(&value), reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void fault(const char* what, uint64_t where) const {
    throw DeviceError(text("emulated kernel: thread ", thread_, " made ", what, where));
  }
  void check_aligned(uint64_t address, size_t size) const {
    if (address % size != 0) fault("a misaligned access, at ", address);
  }
  // A guard page cannot show a word that reaches outside a tensor, since no aligned word spans two pages.
  void check_global(Address address, size_t size, Allocation& last) const {
    check_aligned(address, size);
    if (last.holds(address, size)) return;
    const auto next = std::ranges::upper_bound(memory_, address, {}, &Allocation::begin);
    if (next == memory_.begin() || !next[-1].holds(address, size))
      fault("an access outside all allocations, at ", address);
    last = next[-1];
  }
  void check_shared(uint32_t offset, size_t size) const {
    check_aligned(offset, size);
    if (offset + size > kSharedBytes) fault("an access past shared memory, at ", offset);
  }

  Allocation tables_;
  std::span<const Address> addresses_;
  std::span<const Allocation> memory_;
  Allocation last_read_;
  Allocation last_written_;
  bool is_replay_ = false;
  std::vector<uint32_t> contents_ = std::vector<uint32_t>(kSharedBytes / 4);
  std::vector<Lane> lanes_ = std::vector<Lane>(kSharedBytes / 4);
  uint32_t phase_ = 0;
  uint32_t first_phase_ = 0;
  uint32_t thread_ = kAll;
};

}  // namespace restride::cuda
