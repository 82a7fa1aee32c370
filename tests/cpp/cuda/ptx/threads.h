// What the output of translate.py needs: the instructions that C++ lacks, and threads that meet at barriers.
#pragma once

#include <bit>

#include "cuda/checked_machine.h"
#include "cuda/kernel/entry.h"

namespace restride::cuda {

template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  T at[kCount];
};

/// Registers hold the bits of floats.
template <class T, class Register>
T as(Register bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return bits_as<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}
inline uint32_t to_register(float value) { return bits_as<uint32_t>(value); }
inline uint64_t to_register(double value) { return bits_as<uint64_t>(value); }
auto to_register(auto value) { return value; }

inline uint32_t wide(uint16_t x) { return x; }
inline int64_t wide(int32_t x) { return x; }
inline uint64_t wide(uint32_t x) { return x; }
inline auto wide(uint64_t x) { return __extension__ static_cast<unsigned __int128>(x); }

template <class T>
T shift_left(T x, uint32_t bits) {
  return bits < 8 * sizeof(T) ? x << bits : 0;
}
template <class T>
T shift_right(T x, uint32_t bits) {
  return bits < 8 * sizeof(T) ? x >> bits : x >> (8 * sizeof(T) - 1) >> 1;
}
template <class T>
T insert_bits(T field, T into, T position, T length) {
  const T mask = shift_left<T>(shift_left<T>(1, length) - 1, position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

/// Unlike in `__byte_perm`, the top bit of a digit asks for the byte's sign.
inline uint32_t permute(uint32_t low, uint32_t high, uint32_t digits) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, digits >>= 4) {
    const auto byte = static_cast<int8_t>((wide(high) << 32 | low) >> digits % 8 * 8);
    result |= static_cast<uint32_t>(static_cast<uint8_t>((digits & 8) != 0 ? byte >> 7 : byte)) << 8 * i;
  }
  return result;
}

struct PtxThread {
  CheckedMachine& machine;
  const Grid& grid;
  uint32_t block;
  uint32_t number;
  /// The one that it waits at, or 0.
  int barrier;
  /// What it brings to a barrier, and what it takes away.
  bool vote;

  template <class T>
  T parameter(uint64_t offset) const {
    constexpr size_t kFirstAddress = offsetof(Arguments<kFewAddresses>, addresses);
    const bool is_address = offset >= kFirstAddress;
    const Address address = is_address ? machine.address((offset - kFirstAddress) / sizeof(Address)) : 0;
    const void* whole = is_address ? static_cast<const void*>(&address) : &grid;
    T value;
    std::memcpy(&value, static_cast<const char*>(whole) + (is_address ? offset % sizeof address : offset),
                sizeof value);
    return value;
  }
  template <class T>
  T table(Address address) const {
    return machine.table<T>(address - reinterpret_cast<Address>(grid.tables));
  }
};

/// `Registers::resume` runs one thread up to its next barrier and returns that, or 0 at the end.
template <class Registers>
void run_threads(CheckedMachine& machine, const Grid& grid, uint32_t block) {
  thread_local std::vector<Registers> registers(kThreads);
  int barrier = 0;
  bool votes = false;
  do {
    const int last_barrier = barrier;
    const bool last_votes = votes;
    votes = machine.sync_any([&](uint32_t number) {
      PtxThread thread{machine, grid, block, number, last_barrier, last_votes};
      const int reached = registers[number].resume(machine, thread);
      if (number != 0 && reached != barrier) throw DeviceError("emulated kernel: threads part at a barrier");
      barrier = reached;
      return thread.vote;
    });
  } while (barrier != 0);
}

}  // namespace restride::cuda
