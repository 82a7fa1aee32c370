// Depth-first search that backs up straight to the last decision that touched a conflict's sections.
// Stretches of time that have come apart are thus never tried in combination.
#include "graph/packing/search.h"

#include "graph/packing/brancher.h"
#include "graph/packing/partial_packing.h"
#include "graph/packing/restarts.h"

namespace restride::packing {
namespace {

constexpr int64_t kWorkPerStep = 32;  // beside what a step visits
constexpr int64_t kWorkPerClockReading = 1 << 16;

class Search {
 public:
  Search(const Part& part, int64_t capacity)
      : part_(part), packing_(part, capacity), brancher_(part, packing_) {}

  SearchResult run(const Deadline& deadline, int64_t work_limit) {
    int64_t next_reading = 0;
    Restarts restarts;
    while (!packing_.complete()) {
      if (packing_.work() >= work_limit) return {Outcome::gave_up, {}, packing_.work()};
      if (packing_.work() >= next_reading) {
        if (deadline.passed()) return {Outcome::gave_up, {}, packing_.work()};
        next_reading = packing_.work() + kWorkPerClockReading;
      }
      packing_.add_work(kWorkPerStep);

      const std::optional<Conflict> conflict =
          std::visit([this](const auto& step) { return this->take(step); }, brancher_.next_step());
      if (!conflict) {
        restarts.note_progress(packing_.unplaced());
        continue;
      }
      brancher_.blame(conflict->culprit);
      if (!back_up(conflict->reason)) return {Outcome::impossible, {}, packing_.work()};
      if (const int64_t count = restarts.note_conflict(std::ssize(trail_), packing_.work())) restart(count);
    }
    return {Outcome::found, packing_.offsets(), packing_.work()};
  }

 private:
  struct Decision {
    enum class Kind { place, postpone, raise } kind;
    Sections touched;
    Sections reason;  ///< What ruled out the alternatives.
    int item = 0;
    int64_t old_floor = 0;
  };

  std::optional<Conflict> take(const Place& step) {
    const Sections life = part_.items[step.item].life;
    packing_.place(step.item);
    record({.kind = Decision::Kind::place, .touched = life, .reason = life, .item = step.item});
    return packing_.find_starved_basin(step.item);
  }

  std::optional<Conflict> take(const Raise& step) {
    record({.kind = Decision::Kind::raise,
            .touched = step.valley,
            .reason = packing_.with_walls(step.valley),
            .old_floor = packing_.floor(step.valley.begin)});
    packing_.set_floor(step.valley, step.level);
    return std::nullopt;
  }

  static std::optional<Conflict> take(const Conflict& conflict) { return conflict; }

  void record(const Decision& decision) {
    trail_.push_back(decision);
    brancher_.changed(decision.touched);
  }

  Decision undo_last() {
    const Decision last = trail_.back();
    trail_.pop_back();
    switch (last.kind) {
      case Decision::Kind::place: packing_.undo_place(last.item); break;
      case Decision::Kind::postpone: packing_.undo_postpone(last.item); break;
      case Decision::Kind::raise: packing_.set_floor(last.touched, last.old_floor); break;
    }
    brancher_.changed(last.touched);
    return last;
  }

  /// Decisions before the first placement have no alternative left, so they stay.
  void restart(int64_t decisions) {
    for (; decisions > 0 && packing_.unplaced() < std::ssize(part_.items); --decisions) undo_last();
    brancher_.shuffle();
  }

  /// Turns the last placement that bears on `reason` into a postponement. False if there is none.
  bool back_up(Sections reason) {
    while (!trail_.empty()) {
      const Decision last = undo_last();
      if (!last.touched.overlaps(reason)) continue;
      reason = reason.hull(last.reason);
      if (last.kind == Decision::Kind::place && packing_.can_postpone(last.item)) {
        packing_.postpone(last.item);
        record(
            {.kind = Decision::Kind::postpone, .touched = last.touched, .reason = reason, .item = last.item});
        return true;
      }
    }
    return false;
  }

  const Part& part_;
  PartialPacking packing_;
  Brancher brancher_;
  std::vector<Decision> trail_;
};

}  // namespace

SearchResult search(const Part& part, int64_t capacity, const Deadline& deadline, int64_t work_limit) {
  if (part.peak > ceiling(part, capacity)) return {Outcome::impossible, {}, 0};
  return Search(part, capacity).run(deadline, work_limit);
}

}  // namespace restride::packing
