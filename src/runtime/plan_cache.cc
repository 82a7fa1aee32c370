#include "runtime/plan_cache.h"

#include <list>
#include <unordered_map>

#include "base/fork_safe_mutex.h"
#include "base/lazy.h"
#include "cpu/simd.h"
#include "restride/eager.h"
#include "runtime/plan_impl.h"

namespace restride {
namespace {

constexpr size_t kMaxPlans = 1024;
constexpr size_t kMaxCachedBytes = size_t{64} << 20;

// All that a plan depends on, as a list of numbers that can be read back in only one way.
class Key {
 public:
  Key(const Chain& chain, Span<Value> results, Span<View> outs, Device device) {
    words_.push_back(device.is_cuda() ? -1 - device.index()
                                      : reinterpret_cast<intptr_t>(&cpu::current_kernels()));
    words_.push_back(std::ssize(chain.nodes()));
    for (const Node* node : chain.nodes()) add(chain, *node);
    words_.push_back(std::ssize(results));
    for (const Value& result : results) words_.push_back(chain.position(result.node().get()));
    for (const View& out : outs) add(out.desc);
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(int64_t)};
  }

 private:
  void add(const Chain& chain, const Node& node) {
    words_.push_back(static_cast<int64_t>(node.kind) | std::ssize(node.params) << 8);
    if (node.kind == NodeKind::input) return add(as_input(node).desc);
    add(node.dtype, node.shape);
    words_.append(node.params);
    words_.push_back(std::ssize(node.operands()) | std::ssize(node.constants) << 28);
    for (const auto& operand : node.operands()) words_.push_back(chain.position(operand.get()));
    if (node.constants.empty()) return;
    const size_t at = words_.size();
    words_.resize(at + (node.constants.size() + 7) / 8);
    std::memcpy(&words_[at], node.constants.data(), node.constants.size());
  }

  void add(DType dtype, const Dims& shape) {
    words_.push_back(dtype.size() << 32 | dtype.tag());
    words_.push_back(static_cast<int64_t>(dtype.code()) | std::ssize(shape) << 8);
    words_.append(shape);
  }

  // The order of a layout's axes is in the strides already.
  void add(const TensorDesc& desc) {
    add(desc.dtype(), desc.shape());
    const Layout& layout = desc.layout();
    words_.push_back(layout.block_count());
    for (int block = 0; block < layout.block_count(); ++block)
      words_.push_back(layout.block_size(block) << 8 | layout.block_axis(block));
    words_.append(desc.strides());
  }

  SmallVector<int64_t, 512> words_;
};

using SharedPlan = std::shared_ptr<const Plan::Impl>;

class PlanCache {
 public:
  SharedPlan find(std::string_view key) {
    const auto lock = Mutex::lock();
    // A loop that repeats one call need not even hash.
    if (entries_.empty() || entries_.front().key != key) {
      const auto found = index_.find(key);
      if (found == index_.end()) {
        ++stats_.misses;
        return nullptr;
      }
      entries_.splice(entries_.begin(), entries_, found->second);
    }
    ++stats_.hits;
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
    return {std::ssize(entries_), static_cast<int64_t>(bytes_), stats_.hits, stats_.misses};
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
  PlanCacheStats stats_;
};

PlanCache& cache() {
  static constinit Lazy<PlanCache> instance;
  return instance.get();
}

}  // namespace

void run_cached(const Chain& chain, Span<Value> results, Span<const void*> addresses, Span<View> outs,
                const RunOptions& options) {
  const Device device = outs.empty() ? Device() : outs.front().device;
  const Key key(chain, results, outs, device);
  SharedPlan plan = cache().find(key.bytes());
  if (!plan) {
    SmallVector<const Node*, 16> inputs;
    for (const Node* node : chain.nodes()) {
      if (node->kind == NodeKind::input) inputs.push_back(node);
    }
    std::vector<TensorDesc> outputs;
    for (const View& out : outs) outputs.push_back(out.desc);
    plan = std::make_shared<Plan::Impl>(chain, inputs, results, outputs, device);
    cache().insert(key.bytes(), plan);
  }
  SmallVector<void*, 16> output_addresses;
  for (const View& out : outs) output_addresses.push_back(out.data);
  plan->run(addresses.data(), output_addresses.data(), options);
}

PlanCacheStats plan_cache_stats() { return cache().stats(); }
void clear_plan_cache() { cache().clear(); }

}  // namespace restride
