#include "runtime/plan_cache.h"

#include <atomic>
#include <list>
#include <unordered_map>

#include "base/fork_safe_mutex.h"
#include "base/lazy.h"
#include "restride/eager.h"
#include "runtime/plan_impl.h"
#include "runtime/plan_key.h"

namespace restride {
namespace {

constexpr size_t kMaxPlans = 1024;
constexpr size_t kMaxCachedBytes = size_t{64} << 20;

constinit std::atomic<int64_t> hits = 0;
constinit std::atomic<int64_t> misses = 0;

Device device_of(Span<View> outs) { return outs.empty() ? Device() : outs.front().device; }

using SharedPlan = std::shared_ptr<const Plan::Impl>;

class PlanCache {
 public:
  SharedPlan find(std::string_view key) {
    const auto lock = Mutex::lock();
    // A loop that repeats one call need not even hash.
    if (entries_.empty() || entries_.front().key != key) {
      const auto found = index_.find(key);
      if (found == index_.end()) return nullptr;
      entries_.splice(entries_.begin(), entries_, found->second);
    }
    return entries_.front().plan;
  }

  void insert(std::string_view key, SharedPlan plan) {
    Entries outside{{std::string(key), std::move(plan)}};  // made and freed without the lock
    if (outside.front().bytes() > kMaxCachedBytes) return;
    const auto lock = Mutex::lock();
    if (!index_.try_emplace(outside.front().key, outside.begin()).second) return;
    bytes_ += outside.front().bytes();
    entries_.splice(entries_.begin(), outside);
    while (entries_.size() > kMaxPlans || bytes_ > kMaxCachedBytes) {
      if (entries_.back().plan->has_run_by_handle.exchange(false, std::memory_order_relaxed)) {
        entries_.splice(entries_.begin(), entries_, std::prev(entries_.end()));
        continue;
      }
      bytes_ -= entries_.back().bytes();
      index_.erase(entries_.back().key);
      outside.splice(outside.end(), entries_, std::prev(entries_.end()));
    }
  }

  void clear() {
    Entries outside;
    const auto lock = Mutex::lock();
    index_.clear();
    outside.swap(entries_);
    bytes_ = 0;
  }

  PlanCacheStats stats() const {
    const auto lock = Mutex::lock();
    return {std::ssize(entries_), static_cast<int64_t>(bytes_), hits, misses};
  }

 private:
  using Mutex = ForkSafeMutex<PlanCache>;
  struct Entry {
    std::string key;
    SharedPlan plan;
    size_t bytes() const { return key.size() + plan->footprint(); }
  };
  using Entries = std::list<Entry>;

  Entries entries_;  // most recently used first
  std::unordered_map<std::string_view, Entries::iterator> index_;
  size_t bytes_ = 0;
};

PlanCache& cache() {
  static constinit Lazy<PlanCache> instance;
  return instance.get();
}

}  // namespace

void run_cached(const Chain& chain, Span<Value> results, Span<const void*> addresses, Span<View> outs,
                const RunOptions& options) {
  const PlanKey key(chain, results, outs, device_of(outs));
  SharedPlan plan = cache().find(key.bytes());
  ++(plan ? hits : misses);
  if (!plan) {
    std::vector<TensorDesc> outputs;
    for (const View& out : outs) outputs.push_back(out.desc);
    plan = std::make_shared<Plan::Impl>(chain, chain.inputs(), results, outputs, device_of(outs));
    cache().insert(key.bytes(), plan);
  }
  SmallVector<void*, 16> output_addresses;
  for (const View& out : outs) output_addresses.push_back(out.data);
  plan->run(addresses.data(), output_addresses.data(), options);
}

SharedPlan peek_at_cache(const Chain& chain, Span<Value> results, Span<View> outs) {
  return cache().find(PlanKey(chain, results, outs, device_of(outs)).bytes());
}

void note_run_by_handle(const Plan::Impl& plan) {
  ++hits;
  plan.has_run_by_handle.store(true, std::memory_order_relaxed);
}

PlanCacheStats plan_cache_stats() { return cache().stats(); }
void clear_plan_cache() { cache().clear(); }

}  // namespace restride
