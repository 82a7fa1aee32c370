// Reading and writing at any address with aligned accesses alone.
#pragma once

#include "cuda/kernel/tables.h"

namespace restride::cuda {

struct alignas(16) Word {
  uint32_t lanes[4];
};

RESTRIDE_KERNEL uint32_t past_word(Address address) { return static_cast<uint32_t>(address) % kWord; }
RESTRIDE_KERNEL uint32_t short_of_word(Address address) { return past_word(0 - address); }

RESTRIDE_KERNEL Address word_at(Address address) { return address & -Address{kWord}; }

/// The 16 bytes that start `bytes % 16` into two words.
RESTRIDE_KERNEL Word shifted(const Word& low, const Word& high, uint32_t bytes) {
  const auto lane = [&](int i) { return i < 4 ? low.lanes[i] : high.lanes[i - 4]; };
  // Selects rather than an index, which would move the lanes from registers to local memory.
  uint32_t six[6];
  RESTRIDE_UNROLL
  for (int i = 0; i < 6; ++i) six[i] = (bytes & 8) != 0 ? lane(i + 2) : lane(i);
  uint32_t five[5];
  RESTRIDE_UNROLL
  for (int i = 0; i < 5; ++i) five[i] = (bytes & 4) != 0 ? six[i + 1] : six[i];
  Word word;
  RESTRIDE_UNROLL
  for (int i = 0; i < 4; ++i) word.lanes[i] = funnel(five[i], five[i + 1], 8 * bytes);
  return word;
}

/// The aligned words that lie wholly inside a tensor.
struct alignas(16) WholeWords {
  Address begin;
  Address end;

  RESTRIDE_KERNEL static WholeWords of(Address tensor, const Origin& origin) {
    const Address low = tensor + origin.readable_begin;
    const Address high = tensor + origin.readable_end;
    return {low + short_of_word(low), high - past_word(high)};
  }
  RESTRIDE_KERNEL bool hold(Address address, uint32_t length) const {
    return address >= begin && address + length <= end;
  }
};

/// A read of up to 16 bytes from `WholeWords`, in two halves so that a thread can start several before it
/// waits.
class Fetch {
 public:
  /// A length of 0 reads nothing.
  template <class Machine>
  RESTRIDE_KERNEL void start(Machine& machine, Address address, uint32_t length) {
    const uint32_t shift = past_word(address);
    state_ = length == 0 ? kIdle : shift;
    if (length != 0) low_ = machine.template load<Word>(address - shift);
    if (shift + length > kWord) high_ = machine.template load<Word>(address - shift + kWord);
  }

  RESTRIDE_KERNEL bool is_started() const { return state_ != kIdle; }

  /// Bytes past the length are arbitrary.
  RESTRIDE_KERNEL Word finish() const { return state_ == 0 ? low_ : shifted(low_, high_, state_); }

 private:
  static constexpr uint32_t kIdle = kWord;

  Word low_ = {};
  Word high_ = {};
  uint32_t state_ = kIdle;  // or the distance from `low_` to the first byte
};

/// For the ragged ends of a tensor, where a word would reach outside it.
template <class Machine>
RESTRIDE_KERNEL Word load_bytes(Machine& machine, Address address, uint32_t length) {
  Word word = {};
  RESTRIDE_KEEP_LOOP
  for (uint32_t left = length; left != 0; --left) {
    RESTRIDE_UNROLL
    for (int i = 3; i > 0; --i) word.lanes[i] = funnel(word.lanes[i - 1], word.lanes[i], 24);
    word.lanes[0] = word.lanes[0] << 8 | machine.template load<uint8_t>(address + left - 1);
  }
  return word;
}

template <class Machine>
RESTRIDE_KERNEL Word load_anywhere(Machine& machine, Address address, uint32_t length, WholeWords inside) {
  if (!inside.hold(address, length)) return load_bytes(machine, address, length);
  Fetch fetch;
  fetch.start(machine, address, length);
  return fetch.finish();
}

/// The bytes at one end of a row that no aligned word of it covers.
struct Edge {
  int32_t offset;  // from that end
  uint32_t length;

  /// `row_length` may be capped at 16.
  RESTRIDE_KERNEL static Edge at(Address row_end, bool is_tail, uint32_t row_length) {
    if (!is_tail) return {0, smaller(short_of_word(row_end), row_length)};
    const uint32_t length = past_word(row_end) <= row_length ? past_word(row_end) : 0;
    return {-static_cast<int32_t>(length), length};
  }
};

/// Stores part of one aligned word, in at most seven aligned accesses.
class PartialStore {
 public:
  RESTRIDE_KERNEL PartialStore(Address address, uint32_t length, const Word& word)
      : address_(address),
        left_(length),
        low_(uint64_t{word.lanes[1]} << 32 | word.lanes[0]),
        high_(uint64_t{word.lanes[3]} << 32 | word.lanes[2]) {}

  template <class Machine>
  RESTRIDE_KERNEL void run(Machine& machine) {
    if ((address_ & 1) != 0) put<uint8_t>(machine);
    if ((address_ & 2) != 0) put<uint16_t>(machine);
    if ((address_ & 4) != 0) put<uint32_t>(machine);
    put<uint64_t>(machine);
    put<uint32_t>(machine);
    put<uint16_t>(machine);
    put<uint8_t>(machine);
  }

 private:
  template <class T, class Machine>
  RESTRIDE_KERNEL void put(Machine& machine) {
    if (left_ < sizeof(T)) return;
    machine.store(address_, static_cast<T>(low_));
    address_ += sizeof(T);
    left_ -= sizeof(T);
    if constexpr (sizeof(T) == 8) {
      low_ = high_;
    } else {
      low_ = low_ >> 8 * sizeof(T) | high_ << (64 - 8 * sizeof(T));
      high_ >>= 8 * sizeof(T);
    }
  }

  Address address_;
  uint32_t left_;
  uint64_t low_;
  uint64_t high_;
};

}  // namespace restride::cuda
