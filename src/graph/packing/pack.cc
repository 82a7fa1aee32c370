#include "restride/pack.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/packing/attempt.h"
#include "graph/packing/greedy.h"
#include "tensor/fail.h"

namespace restride {
namespace {

using packing::Deadline;
using packing::Offsets;
using packing::Outcome;
using packing::Part;

constexpr size_t kMaxBuffers = size_t{1} << 29;

void check_buffers(std::string_view operation, Span<PackBuffer> buffers) {
  if (buffers.size() > kMaxBuffers) {
    fail(ErrorKind::overflow, operation, "there are ", buffers.size(), " buffers; the most is ", kMaxBuffers);
  }
  int64_t room = packing::kMaxHeight;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto& [lower, upper, size, alignment] = buffers[i];
    if (size < 0) fail(operation, "buffer ", i, " has size ", size, "; it must not be negative");
    if (upper < lower) fail(operation, "buffer ", i, " has upper ", upper, " below its lower ", lower);
    if (alignment < 1) fail(operation, "buffer ", i, " has alignment ", alignment, "; it must be positive");
    if (size >= room || alignment >= room - size) {
      fail(ErrorKind::overflow, operation, "with buffer ", i, " (size ", size, ", alignment ", alignment,
           ") the sizes and alignments add up to 2^61 bytes or more");
    }
    room -= size + alignment;
  }
}

void check_options(const PackOptions& options) {
  if (options.capacity && *options.capacity < 0) {
    fail("pack", "capacity is ", *options.capacity, "; it must not be negative");
  }
  if (!(options.time_limit >= 0)) {
    fail("pack", "time_limit is ", options.time_limit, "; it must be 0 or more seconds");
  }
}

/// The lowest of the greedy packings, or the first that is no higher than `enough`.
Offsets best_greedy(const Part& part, int64_t enough, const Deadline& deadline) {
  Offsets best;
  for (const packing::Order order : packing::kOrders) {
    deadline.poll();
    Offsets offsets = pack_greedily(part, order);
    if (best.empty() || height(part, offsets) < height(part, best)) best = std::move(offsets);
    if (height(part, best) <= enough) break;
  }
  return best;
}

/// What one search may spend when there is no capacity to reach. It is linear for large parts, so that the
/// time is too, and small for small ones, where what is not found soon seldom exists. Empirical.
int64_t work_per_attempt(const Part& part) {
  const int64_t items = std::ssize(part.items);
  return std::max(1500 * items, std::min(100 * items, 8'000'000 / items) * items);
}

/// Tries `enough` and then bisects between that and the best height, until the gap is negligible or the work
/// is spent.
Offsets lowest_found(const Part& part, int64_t enough, const Deadline& deadline) {
  constexpr int kFruitlessAttempts = 4;
  constexpr int64_t kNegligibleShare = 1024;
  Offsets best = best_greedy(part, enough, deadline);
  if (height(part, best) <= enough) return best;

  // In a packing that has settled, every height is a multiple of this.
  int64_t step = 0;
  for (const packing::Item& item : part.items) step = std::gcd(step, item.size);
  for (const packing::Item& item : part.items) {
    if (step % item.alignment != 0) step = part.unit;
  }
  const auto steps_in = [&](int64_t bytes) { return packing::round_up(bytes, step) / step; };

  const int64_t attempt_work = work_per_attempt(part);
  int64_t work_left = kFruitlessAttempts * attempt_work;
  int64_t low = enough / step;
  int64_t high = steps_in(height(part, best));
  for (int64_t target = low; low < high && work_left > 0; target = std::midpoint(low, high)) {
    packing::SearchResult result = search(part, target * step, deadline, std::min(attempt_work, work_left));
    work_left -= result.work;
    if (result.outcome == Outcome::found) {
      best = std::move(result.offsets);
      high = steps_in(height(part, best));
    } else {
      low = target + 1;
    }
    if (high - low < high / kNegligibleShare || deadline.passed()) break;
  }
  return best;
}

packing::SearchResult fitted(const Part& part, int64_t room, const Deadline& deadline) {
  Offsets greedy = best_greedy(part, room, deadline);
  if (height(part, greedy) <= room) return {Outcome::found, std::move(greedy), 0};
  return search(part, room, deadline);
}

int64_t peak_of_checked(Span<PackBuffer> buffers) {
  std::vector<std::pair<int64_t, int64_t>> changes;
  changes.reserve(2 * buffers.size());
  for (const PackBuffer& buffer : buffers) {
    changes.emplace_back(buffer.lower, buffer.size);
    changes.emplace_back(buffer.upper, -buffer.size);
  }
  std::ranges::sort(changes);  // at equal times, ends come first
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [time, change] : changes) {
    live += change;
    peak = std::max(peak, live);
  }
  return peak;
}

}  // namespace

int64_t peak_live_bytes(Span<PackBuffer> buffers) {
  check_buffers("peak_live_bytes", buffers);
  return peak_of_checked(buffers);
}

packing::Attempt packing::try_to_pack(Span<PackBuffer> buffers, const PackOptions& options) {
  check_buffers("pack", buffers);
  check_options(options);
  const Deadline deadline(options);
  if (options.capacity && peak_of_checked(buffers) > *options.capacity) return {Outcome::impossible, {}};

  const Problem problem = make_problem(buffers);
  std::vector<int64_t> result(buffers.size());
  int64_t base = 0;
  for (const Item& item : problem.foundation) {
    result[item.buffer] = base;
    base += item.size;
  }
  int64_t highest = 0;  // no part gains by being lower than another
  for (const Part& part : problem.parts) {
    Offsets offsets;
    if (options.capacity) {
      SearchResult fit = fitted(part, *options.capacity - base, deadline);
      if (fit.outcome != Outcome::found) return {fit.outcome, {}};
      offsets = std::move(fit.offsets);
    } else {
      offsets = lowest_found(part, std::max(highest, part.peak), deadline);
    }
    highest = std::max(highest, height(part, offsets));
    for (size_t i = 0; i < offsets.size(); ++i) result[part.items[i].buffer] = base + offsets[i];
  }
  return {Outcome::found, std::move(result)};
}

std::vector<int64_t> pack(Span<PackBuffer> buffers, const PackOptions& options) {
  packing::Attempt attempt = packing::try_to_pack(buffers, options);
  if (attempt.outcome == Outcome::found) return std::move(attempt.offsets);
  const int64_t capacity = *options.capacity;
  if (attempt.outcome == Outcome::gave_up) {
    fail("pack", "the time limit of ", options.time_limit,
         " s ran out before a packing within the capacity of ", capacity, " bytes was found; one may exist");
  }
  const int64_t peak = peak_of_checked(buffers);
  fail("pack", "no packing within the capacity of ", capacity, " bytes exists, as ",
       peak > capacity ? text(peak, " bytes are live at once") : "a complete search has proven");
}

}  // namespace restride
