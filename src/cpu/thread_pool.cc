// The default executor. It lives inside data loaders and beside other runtimes, so it must take concurrent
// callers, survive fork, and never make a caller wait for a worker that has not started.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/lazy.h"
#include "cpu/machine.h"
#include "restride/executor.h"
#include "tensor/fail.h"

namespace restride {
namespace {

constexpr int kMaxThreads = 1024;
// Long enough to bridge the gap between two calls from Python, and short enough not to disturb anyone.
constexpr auto kSpinTime = std::chrono::microseconds(100);

template <class Condition>
bool spin_until(Condition is_met) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 16; ++i) {
      if (is_met()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#else
      asm volatile("yield");
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

struct Job {
  Executor::Task task;
  void* context;
  int count;
  std::atomic<int> next;  // the first index that was handed to nobody

  void run_from(int index) {
    for (; index < count; index = next.fetch_add(1)) task(context, index);
  }
};

// A thread with a mailbox. A caller reserves it, posts one index of a job, and later collects it.
class alignas(64) Worker {
 public:
  bool reserve() { return advance(State::idle, State::reserved); }

  void post(Job& job, int index) {
    job_ = &job;
    index_ = index;
    callers_cpu_.store(cpu::current_cpu(), std::memory_order_relaxed);
    state_.store(State::posted);
    if (!is_started_) start();
    if (is_asleep_.load()) {
      {
        const std::lock_guard lock(mutex_);
      }
      wake_.notify_one();
    }
  }

  void collect() {
    if (advance(State::posted, State::reserved)) {
      job_->run_from(index_);
    } else {
      while (!spin_until([&] { return state_.load() == State::done; })) std::this_thread::yield();
    }
    state_.store(State::idle, std::memory_order_release);
  }

 private:
  enum class State { idle, reserved, posted, running, done };

  bool advance(State from, State to) { return state_.compare_exchange_strong(from, to); }

  // If no thread can be had, `collect` does the work.
  void start() {
    // Signals are for the host's threads. A new thread inherits the mask.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    is_started_ = pthread_create(&thread, &attributes, serve, this) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  static void* serve(void* self) {
    Worker& worker = *static_cast<Worker*>(self);
    const auto has_mail = [&] { return worker.state_.load() == State::posted; };
    for (;;) {
      if (!spin_until(has_mail)) {
        std::unique_lock lock(worker.mutex_);
        worker.is_asleep_.store(true);
        // Woken too late for one job, it still spins: the next is likely to follow at once.
        if (!has_mail()) worker.wake_.wait(lock);
        worker.is_asleep_.store(false);
      }
      // The kernel likes to wake a thread beside its waker, where the two would only take turns.
      cpu::leave_cpu(worker.callers_cpu_.load(std::memory_order_relaxed));
      if (!worker.advance(State::posted, State::running)) continue;
      worker.job_->run_from(worker.index_);
      worker.state_.store(State::done, std::memory_order_release);
    }
  }

  std::atomic<State> state_ = State::idle;
  std::atomic<bool> is_asleep_ = false;
  bool is_started_ = false;
  Job* job_ = nullptr;
  int index_ = 0;
  std::atomic<int> callers_cpu_ = -1;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// Workers are never destroyed, so that exit has nothing to join. A forked child forgets them.
std::atomic<Worker*> workers[kMaxThreads - 1];
std::atomic<int> chosen_threads = 0;

const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  for (auto& worker : workers) worker.store(nullptr, std::memory_order_relaxed);
});

Worker* worker_at(int index) {
  Worker* worker = workers[index].load();
  if (worker != nullptr) return worker;
  auto* created = new (std::nothrow) Worker;
  if (workers[index].compare_exchange_strong(worker, created)) return created;
  delete created;
  return worker;
}

class ThreadPool final : public Executor {
 public:
  int concurrency() const override { return num_threads(); }

  void run(int count, Task task, void* context) override {
    SmallVector<Worker*, kMaxThreads> helpers;
    for (int i = 0, limit = num_threads() - 1; i < limit && std::ssize(helpers) + 1 < count; ++i) {
      Worker* worker = worker_at(i);
      if (worker != nullptr && worker->reserve()) helpers.push_back(worker);
    }
    const int helper_count = static_cast<int>(helpers.size());
    Job job{task, context, count, helper_count + 1};
    for (int i = 0; i < helper_count; ++i) helpers[i]->post(job, i + 1);
    job.run_from(0);
    for (Worker* worker : helpers) worker->collect();
  }
};

int checked_thread_count(std::string_view source, int64_t count) {
  if (count < 1 || count > kMaxThreads)
    fail(source, "the number of threads must be 1 to ", kMaxThreads, ", not ", count);
  return static_cast<int>(count);
}

int initial_threads() {
  constexpr const char* kVariable = "RESTRIDE_NUM_THREADS";
  const std::optional<int64_t> given = cpu::number_in_environment(kVariable);
  return given ? checked_thread_count(kVariable, *given) : std::min(cpu::usable_cpus(), kMaxThreads);
}

}  // namespace

Executor& default_executor() {
  static constinit Lazy<ThreadPool> pool;
  return pool.get();
}

int num_threads() {
  int count = chosen_threads.load(std::memory_order_relaxed);
  if (count == 0) chosen_threads.compare_exchange_strong(count, initial_threads());
  return chosen_threads.load(std::memory_order_relaxed);
}

void set_num_threads(int count) { chosen_threads.store(checked_thread_count("set_num_threads", count)); }

}  // namespace restride
