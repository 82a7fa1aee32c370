#include "repeats/known_calls.h"

#include <bit>
#include <unordered_map>

#include "operations/call.h"
#include "repeats/known_move.h"

namespace restride::python {
namespace {

/// At either limit all calls are forgotten, which costs each of them two ordinary calls.
constexpr size_t kMaxCalls = 1024;
constexpr size_t kMaxBytes = size_t{16} << 20;

struct KnownCall {
  /// Null until the call has come twice, since most that come once never come again.
  std::shared_ptr<const KnownMove> move;
  /// A hole, or a list of them.
  nb::object skeleton;
  size_t bytes = 0;
};

struct HashWords {
  using is_transparent = void;
  size_t operator()(Ints words) const {
    uint64_t hash = 0;
    for (const uint64_t word : words) hash = std::rotl(hash, 23) + word * 0x9e3779b97f4a7c15U;
    return hash;
  }
};

struct EqualWords {
  using is_transparent = void;
  bool operator()(Ints a, Ints b) const { return std::ranges::equal(a, b); }
};

using KnownCalls = std::unordered_map<std::vector<int64_t>, KnownCall, HashWords, EqualWords>;

// Guarded by the GIL. It holds Python objects, so it is never destroyed.
KnownCalls& known_calls = *new KnownCalls;
size_t known_bytes = 0;

void remember(Ints words, KnownCall call, size_t result_count) {
  call.bytes = words.size_bytes() + result_count * sizeof(Array);
  if (call.bytes > kMaxBytes) return;
  if (const auto earlier = known_calls.find(words); earlier != known_calls.end()) {
    known_bytes -= earlier->second.bytes;
    known_calls.erase(earlier);
  }
  if (known_calls.size() == kMaxCalls || known_bytes + call.bytes > kMaxBytes) {
    known_calls.clear();
    known_bytes = 0;
  }
  known_bytes +=
      known_calls.emplace(std::vector(words.begin(), words.end()), std::move(call)).first->second.bytes;
}

/// Python code and other threads may run during a call. What they do to its arguments must not reach later
/// calls.
bool is_still_spelled_by(const CallKey& key, const Operation& operation, const CallArguments& arguments) {
  const CallKey now(operation, Dialect::restride, arguments);
  return now.is_complete() && std::ranges::equal(now.words(), key.words());
}

[[gnu::noinline]] nb::object call_in_full(const CallKey& key, const Operation& operation,
                                          const CallArguments& arguments, bool has_come_before) {
  Call call(operation, Dialect::restride, arguments);
  if (!has_come_before) {
    remember(key.words(), {}, 0);
    return call.deliver(call.apply());
  }
  Call::Imports imports;
  call.list_imports_in(imports);
  const Results results = call.apply();
  nb::object delivered = call.deliver(Results(results));
  // An operation may have read an array in the place of the input as a constant, or made one of a list.
  if (!std::ranges::equal(imports.objects, key.inputs()) || std::holds_alternative<nb::object>(results))
    return delivered;
  if (!is_still_spelled_by(key, operation, arguments)) return delivered;
  const std::vector<Operand> operands = call.operands_for(results);
  const bool is_list = !std::holds_alternative<Value>(results);
  remember(key.words(),
           {KnownMove::find(imports.values, operands, key.out()),
            is_list ? list_of_holes(operands.size()) : nb::borrow(hole())},
           operands.size());
  return delivered;
}

}  // namespace

nb::object call_remembering(const CallKey& key, const Operation& operation, const CallArguments& arguments) {
  const auto found = known_calls.find(key.words());
  const bool has_come_before = found != known_calls.end();
  if (has_come_before && found->second.move) {
    const KnownCall call = found->second;  // another thread may clear the table during the move
    if (nb::object result = call.move->run(key.addresses(), call.skeleton, key); result.is_valid())
      return result;
  }
  return call_in_full(key, operation, arguments, has_come_before);
}

}  // namespace restride::python
