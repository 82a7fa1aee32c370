#pragma once

#include <string>

namespace restride::test {

/// Text that is printed if the process crashes during its lifetime, as it does when a kernel touches a guard
/// page. Notes nest, and belong to the main thread.
class CrashNote {
 public:
  explicit CrashNote(std::string note);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

  static void install_signal_handlers();

 private:
  void print() const;

  std::string note_;
  const CrashNote* outer_;
};

}  // namespace restride::test
