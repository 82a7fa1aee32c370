#include "restride/buffer.h"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/fork_safe_mutex.h"
#include "base/huge_pages.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr size_t kAlignment = 64;

std::byte* aligned_up(void* address, size_t alignment) {
  return static_cast<std::byte*>(address) + -reinterpret_cast<uintptr_t>(address) % alignment;
}

// Eight size classes for each power of two, so that buffers of nearly one size can stand in for each other.
size_t capacity_for(size_t size) {
  const size_t unit = std::bit_floor(size) / 8;
  return (size + unit - 1) / unit * unit;
}

void* map(size_t capacity) {
  const size_t slack = capacity >= kHugePage ? kHugePage : 0;
  void* mapping = mmap(nullptr, capacity + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  if (slack == 0) return mapping;
  std::byte* start = aligned_up(mapping, kHugePage);
  const size_t head = start - static_cast<std::byte*>(mapping);
  if (head != 0) munmap(mapping, head);
  munmap(start + capacity, slack - head);
  ask_for_huge_pages(start, capacity);
  return start;
}

// Released blocks, newest first. Each holds its own link, so releasing never allocates.
class Pool {
 public:
  void* take(size_t capacity) {
    const auto lock = Mutex::lock();
    for (Block** link = &newest_; *link != nullptr; link = &(*link)->older) {
      if ((*link)->capacity != capacity) continue;
      size_ -= capacity;
      return std::exchange(*link, (*link)->older);
    }
    return nullptr;
  }

  void give(void* memory, size_t capacity) {
    auto lock = Mutex::lock();
    if (capacity > limit_) {
      lock.unlock();
      munmap(memory, capacity);
      return;
    }
    newest_ = new (memory) Block{newest_, capacity};
    size_ += capacity;
    shrink_to(limit_, std::move(lock));
  }

  void set_limit(size_t bytes) {
    auto lock = Mutex::lock();
    limit_ = bytes;
    shrink_to(bytes, std::move(lock));
  }
  void empty() { shrink_to(0, Mutex::lock()); }

  size_t size() const {
    const auto lock = Mutex::lock();
    return size_;
  }
  size_t limit() const { return limit_; }

 private:
  using Mutex = ForkSafeMutex<Pool>;
  struct Block {
    Block* older;
    size_t capacity;
  };

  void shrink_to(size_t bytes, std::unique_lock<std::mutex> lock) {
    if (size_ <= bytes) return;
    Block** link = &newest_;
    for (size_ = 0; size_ + (*link)->capacity <= bytes; link = &(*link)->older) size_ += (*link)->capacity;
    Block* dropped = std::exchange(*link, nullptr);
    lock.unlock();
    while (dropped != nullptr) {
      const Block block = *dropped;
      munmap(std::exchange(dropped, block.older), block.capacity);
    }
  }

  Block* newest_ = nullptr;
  size_t size_ = 0;
  std::atomic<size_t> limit_ = size_t{512} << 20;  // changed only under the lock
};

constinit Pool pool;

}  // namespace

Buffer::Buffer(size_t size) : size_(size) {
  if (size > kMaxBytes) throw std::bad_alloc();
  // Without the pool, the heap at least reuses pages. A heap block's data never starts at its allocation.
  const bool is_mapped = size >= kPooledBufferSize && pool.limit() != 0;
  if (!is_mapped) {
    allocation_ = std::malloc(size + kAlignment);  // aligned_alloc is several times slower
  } else {
    allocation_ = pool.take(capacity_for(size));
    if (allocation_ == nullptr) allocation_ = map(capacity_for(size));
    if (allocation_ == nullptr) {
      pool.empty();
      allocation_ = map(capacity_for(size));
    }
  }
  if (allocation_ == nullptr) throw std::bad_alloc();
  data_ = aligned_up(static_cast<std::byte*>(allocation_) + (is_mapped ? 0 : 1), kAlignment);
  if (!is_mapped && size >= 2 * kHugePage) ask_for_huge_pages(data_, size);
}

Buffer::~Buffer() {
  if (allocation_ == nullptr) return;
  if (allocation_ != data_) {
    std::free(allocation_);
  } else {
    pool.give(allocation_, capacity_for(size_));
  }
}

size_t pool_size() { return pool.size(); }
size_t pool_limit() { return pool.limit(); }
void set_pool_limit(size_t bytes) { pool.set_limit(bytes); }
void empty_pool() { pool.empty(); }

}  // namespace restride
