#pragma once

#include <cstddef>
#include <utility>

#include "restride/export.h"

namespace restride {

/// Uninitialised memory, aligned to 64 bytes. Faulting in fresh pages costs several times a move, so large
/// buffers ask for huge pages and are recycled through a pool.
class RESTRIDE_API Buffer {
 public:
  Buffer() = default;
  /// Throws `std::bad_alloc`. `data()` is not null, even for 0 bytes.
  explicit Buffer(size_t size);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void* allocation_ = nullptr;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

/// Buffers of this size and more go through the pool.
inline constexpr size_t kPooledBufferSize = size_t{128} << 10;

/// The bytes of released buffers that the pool holds now, and the most that it may (at first 512 MiB).
RESTRIDE_API size_t pool_size();
RESTRIDE_API size_t pool_limit();
/// A limit of 0 turns the pool off.
RESTRIDE_API void set_pool_limit(size_t bytes);
/// Gives all that the pool holds back to the system.
RESTRIDE_API void empty_pool();

}  // namespace restride
