// The linker's `--wrap=f` sends calls of `f` to `__wrap_f`, and calls of `__real_f` to `f`.
#include "support/allocations.h"

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<int64_t> count = 0;

template <class Result>
Result counted(Result result) {
  count.fetch_add(1, std::memory_order_relaxed);
  return result;
}

}  // namespace

int64_t restride::test::allocation_count() { return count.load(); }

extern "C" {

void* __real_malloc(size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void** memory, size_t alignment, size_t size);
void* __real_mmap(void* address, size_t size, int access, int flags, int file, off_t offset);

void* __wrap_malloc(size_t size) { return counted(__real_malloc(size)); }
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return counted(__real_aligned_alloc(alignment, size));
}
int __wrap_posix_memalign(void** memory, size_t alignment, size_t size) {
  return counted(__real_posix_memalign(memory, alignment, size));
}
void* __wrap_mmap(void* address, size_t size, int access, int flags, int file, off_t offset) {
  return counted(__real_mmap(address, size, access, flags, file, offset));
}

}  // extern "C"

// The standard library is linked already, out of the reach of `--wrap`, so `new` is replaced instead.
void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<size_t>(alignment), size) != 0) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size) { return operator new (size, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
