// The linker's `--wrap=f` sends calls of `f` to `__wrap_f`, and calls of `__real_f` to `f`.
#include "support/allocations.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace restride::test {
namespace {

std::atomic<int64_t> count = 0, first_refused = 0, refusals = 0;

bool is_granted() {
  // Relaxed, or ThreadSanitizer would take every allocation for synchronisation.
  constexpr auto kOrder = std::memory_order_relaxed;
  const int64_t since_first = count.fetch_add(1, kOrder) - first_refused.load(kOrder);
  return since_first < 0 || since_first >= refusals.load(kOrder);
}

}  // namespace

int64_t allocation_count() { return count.load(); }

ScopedShortage::ScopedShortage(int64_t granted, int64_t refused) {
  first_refused = count + granted;
  refusals = refused;
}
ScopedShortage::~ScopedShortage() { refusals = 0; }
bool ScopedShortage::has_refused() const { return count > first_refused; }

extern "C" {

void* __real_malloc(size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void** memory, size_t alignment, size_t size);
void* __real_mmap(void* address, size_t size, int access, int flags, int file, off_t offset);
int __real_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                          void* data);

void* __wrap_malloc(size_t size) { return is_granted() ? __real_malloc(size) : nullptr; }
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return is_granted() ? __real_aligned_alloc(alignment, size) : nullptr;
}
int __wrap_posix_memalign(void** memory, size_t alignment, size_t size) {
  return is_granted() ? __real_posix_memalign(memory, alignment, size) : ENOMEM;
}
void* __wrap_mmap(void* address, size_t size, int access, int flags, int file, off_t offset) {
  return is_granted() ? __real_mmap(address, size, access, flags, file, offset) : MAP_FAILED;
}
int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                          void* data) {
  return is_granted() ? __real_pthread_create(thread, attributes, body, data) : EAGAIN;
}

}  // extern "C"

}  // namespace restride::test

// The standard library is linked already, out of the reach of `--wrap`, so `new` is replaced instead.
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  void* memory = nullptr;
  return posix_memalign(&memory, static_cast<size_t>(alignment), size) == 0 ? memory : nullptr;
}
void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = operator new(size, alignment, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return operator new(size, std::align_val_t{alignof(std::max_align_t)}, std::nothrow);
}
void* operator new(size_t size) { return operator new(size, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
