#include "support/crash_note.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>
#include <utility>

namespace restride::test {
namespace {

const CrashNote* innermost = nullptr;
std::array<struct sigaction, NSIG> previous_actions;

}  // namespace

CrashNote::CrashNote(std::string note)
    : note_(std::move(note) + "\n"), outer_(std::exchange(innermost, this)) {}

CrashNote::~CrashNote() { innermost = outer_; }

void CrashNote::print() const {
  if (outer_ != nullptr) outer_->print();
  std::ignore = write(STDERR_FILENO, note_.data(), note_.size());
}

void CrashNote::install_signal_handlers() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) {
    if (innermost != nullptr) innermost->print();
    // On return the fault happens again, and goes to a sanitizer's handler or ends the process.
    sigaction(signal, &previous_actions[signal], nullptr);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(signal, &action, &previous_actions[signal]);
}

}  // namespace restride::test
