#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

namespace restride {

/// A vector of plain values that keeps up to `N` of them inline, so that small calls do not allocate.
template <class T, size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() {}  // `= default` would zero the storage on `{}`
  explicit SmallVector(size_t count, T value = T()) { resize(count, value); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  SmallVector(const SmallVector& other) { assign(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t count) {
    if (count > capacity_) grow(count);
  }
  void resize(size_t count, T value = T()) {
    reserve(count);
    for (size_t i = size_; i < count; ++i) data_[i] = value;
    size_ = count;
  }
  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }
  /// `items` must not point into this vector.
  void append(std::span<const T> items) {
    reserve(size_ + items.size());
    T* out = end();
    for (const T& item : items) *out++ = item;
    size_ += items.size();
  }
  void insert(size_t at, T value) {
    push_back(value);
    for (size_t i = size_ - 1; i > at; --i) data_[i] = data_[i - 1];
    data_[at] = value;
  }
  void erase(size_t at) {
    for (--size_; at < size_; ++at) data_[at] = data_[at + 1];
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  T* storage() { return reinterpret_cast<T*>(storage_); }
  bool is_inline() const { return static_cast<const void*>(data_) == storage_; }

// These two copy the unused bytes of the storage too, as is allowed.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
  void assign(const SmallVector& other) {
    if (other.is_inline()) {  // a copy of fixed size needs no call and no loop
      std::memcpy(static_cast<void*>(data_), other.storage_, sizeof storage_);
      size_ = other.size_;
    } else {
      clear();
      append(other);
    }
  }
  void take(SmallVector& other) {
    if (other.is_inline()) std::memcpy(storage_, other.storage_, sizeof storage_);
    data_ = other.is_inline() ? storage() : other.data_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.data_ = other.storage();
    other.size_ = 0;
    other.capacity_ = N;
  }
#pragma GCC diagnostic pop

  [[gnu::noinline]] void grow(size_t count) {
    const size_t capacity = std::max(count, 2 * capacity_);
    T* data = std::allocator<T>().allocate(capacity);
    std::uninitialized_copy(begin(), end(), data);
    release();
    data_ = data;
    capacity_ = capacity;
  }
  void release() {
    if (!is_inline()) std::allocator<T>().deallocate(data_, capacity_);
  }

  T* data_ = storage();
  size_t size_ = 0;
  size_t capacity_ = N;
  alignas(T) unsigned char storage_[sizeof(T[N])];
};

/// A shape, or its strides.
using Dims = SmallVector<int64_t, 8>;

}  // namespace restride
