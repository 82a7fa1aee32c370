#pragma once

#include <pthread.h>

#include <mutex>

namespace restride {

/// The one mutex for `Tag`. It is held across `fork`, so a child finds it free and what it guards whole.
/// Never lock two of these at once.
template <class Tag>
class ForkSafeMutex {
 public:
  [[nodiscard]] static std::unique_lock<std::mutex> lock() {
    static_cast<void>(kRegistered);
    return std::unique_lock(mutex_);
  }

 private:
  static void acquire() { mutex_.lock(); }
  static void release() { mutex_.unlock(); }

  static inline std::mutex mutex_;
  static inline const int kRegistered = pthread_atfork(acquire, release, release);
};

}  // namespace restride
