#pragma once

#include <atomic>
#include <memory>

namespace restride {

/// A process-wide object that is made on first use. A function's static would hang a child that was forked
/// while another thread initialised it; here threads race, and the losers discard theirs. It is never
/// destroyed, since other threads may still use it while the process exits.
template <class T>
class Lazy {
 public:
  template <class Make>
  T& get(Make make) {
    T* existing = object_.load(std::memory_order_acquire);
    if (existing != nullptr) return *existing;
    std::unique_ptr<T> made(new T(make()));
    return object_.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
  }
  T& get() {
    return get([] { return T(); });
  }

 private:
  std::atomic<T*> object_ = nullptr;
};

}  // namespace restride
