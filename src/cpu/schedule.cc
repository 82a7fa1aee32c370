#include "cpu/schedule.h"

#include <ranges>

#include "cpu/loop_order.h"
#include "cpu/recipes.h"
#include "cpu/related_moves.h"
#include "cpu/share_work.h"
#include "cpu/siblings.h"
#include "fuse/form_bands.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// Moves that read the same lines for several outputs take turns within L1. Others share few lines, and
// gain more from long turns. Either way, each must get enough to repay its call.
constexpr int64_t kShortTurnBytes = 16 << 10;
constexpr int64_t kLongTurnBytes = 256 << 10;
constexpr int64_t kTurnBytesPerMove = 4 << 10;

int64_t count_turns(std::span<const Move> moves, int64_t bytes, int64_t of_whole_pass) {
  if (moves.size() == 1) return moves.front().steps();
  const auto shares_reads = [&](const Move& move) {
    return move.walk().target != moves.front().walk().target &&
           (move.family() == Family::shuffle || move.walk().row_bytes % kLine != 0);
  };
  const int64_t turn = std::ranges::any_of(moves, shares_reads)
                           ? kShortTurnBytes
                           : std::clamp(of_whole_pass / 32, kShortTurnBytes, kLongTurnBytes);
  return ceil_div(bytes, std::max(turn, std::ssize(moves) * kTurnBytesPerMove));
}

// value * numerator / denominator
int64_t scale(int64_t value, int64_t numerator, int64_t denominator) {
  if (numerator == denominator) return value;
  int64_t narrow = 0;
  if (!__builtin_mul_overflow(value, numerator, &narrow)) return narrow / denominator;
  return static_cast<int64_t>(__extension__ static_cast<__int128>(value) * numerator / denominator);
}

}  // namespace

Schedule::Schedule(const fuse::Program& program, fuse::Pass pass, const Kernels& kernels) {
  const Setting setting{kernels, program, residence_of(program, pass)};
  if (setting.residence != Residence::cache) fence_ = kernels.fence;
  std::vector<Band> bands;
  for (fuse::Store& store : pass) {
    piece_count_ += store.pieces.size();
    form_bands(program, std::move(store), bands);
  }

  join_siblings(bands);

  moves_.reserve(bands.size() + 1);
  std::vector<Band> pending;
  for (Band& formed : bands) {
    pending.push_back(std::move(formed));
    while (!pending.empty()) {
      Choice choice = choose_recipe(std::move(pending.back()), setting);
      pending.pop_back();
      order_loops(choice.band, choice.recipe, setting.residence, choice.leftovers);
      pending.append_range(choice.leftovers | std::views::as_rvalue);
      choice.band.ensure_a_loop();
      moves_.emplace_back(choice.band, std::move(choice.recipe), kernels, setting.residence);
    }
  }
  for (const Move& move : moves_) work_ += move.work();
  form_groups(setting.residence);
}

void Schedule::form_groups(Residence residence) {
  if (work_ <= kShortTurnBytes) return;
  size_t first = 0;
  int64_t first_work = 0;
  for (const size_t end : gather_related(moves_)) {
    const std::span<const Move> moves = std::span(moves_).subspan(first, end - first);
    int64_t work = 0;
    for (const Move& move : moves) work += move.work();
    groups_.push_back({first, end, first_work, work, count_turns(moves, work, work_)});
    // From memory it matters more that moves which read the same lines do so at the same time.
    if (residence == Residence::cache && moves.size() > 1) {
      std::ranges::copy(shifts_in_output_order(moves, work), std::back_inserter(shifts_));
    } else {
      shifts_.resize(end, {0, work});
    }
    first = end;
    first_work += work;
  }
}

void Schedule::run(const Memory& memory, Executor* executor) const {
  if (groups_.empty()) {
    for (const Move& move : moves_) move.run(memory, 0, move.steps());
    if (fence_ != nullptr) fence_();
    return;
  }
  share_work(work_, executor, [&](int64_t begin, int64_t end) {
    run_range(memory, begin, end);
    if (fence_ != nullptr) fence_();
  });
}

void Schedule::run_range(const Memory& memory, int64_t begin, int64_t end) const {
  const Group* group = std::ranges::upper_bound(groups_, begin, {}, &Group::first_work) - 1;
  for (; group != groups_.end() && group->first_work < end; ++group) {
    const auto turn_at = [&](int64_t byte) {
      return scale(group->turns, std::clamp<int64_t>(byte - group->first_work, 0, group->work), group->work);
    };
    const int64_t first_turn = turn_at(begin);
    const int64_t end_turn = turn_at(end);
    if (group->end_move - group->first_move == 1) {
      moves_[group->first_move].run(memory, first_turn, end_turn);
      continue;
    }
    for (int64_t turn = first_turn; turn < end_turn; ++turn) run_turn(memory, *group, turn);
  }
}

void Schedule::run_turn(const Memory& memory, const Group& group, int64_t turn) const {
  const int64_t begin = scale(group.work, turn, group.turns), end = scale(group.work, turn + 1, group.turns);
  for (size_t i = group.first_move; i < group.end_move; ++i) {
    const Shift shift = shifts_[i];
    if (end <= shift.begin || begin >= shift.end) continue;
    const auto step_at = [&](int64_t work) {
      return scale(moves_[i].steps(), std::clamp(work, shift.begin, shift.end) - shift.begin,
                   shift.end - shift.begin);
    };
    moves_[i].run(memory, step_at(begin), step_at(end));
  }
}

size_t Schedule::table_bytes() const {
  size_t bytes = groups_.size() * sizeof(Group) + shifts_.size() * sizeof(Shift);
  for (const Move& move : moves_) bytes += move.table_bytes();
  return bytes;
}

std::string Schedule::describe() const {
  constexpr const char* kFamilies[] = {"runs", "shuffles", "tiles"};
  int64_t by_family[std::size(kFamilies)] = {};
  int64_t bytes = 0;
  bool casts = false;
  bool bypasses = false;
  for (const Move& move : moves_) {
    by_family[std::to_underlying(move.family())] += move.bytes();
    bytes += move.bytes();
    casts = casts || !move.walk().casts.empty();
    bypasses = bypasses || move.bypasses_cache();
  }
  std::string line = text(counted(piece_count_, "piece", "pieces"), ", ", counted(bytes, "byte", "bytes"));
  const char* separator = ": ";
  for (size_t i = 0; i < std::size(kFamilies); ++i) {
    if (by_family[i] == 0) continue;
    const int64_t percent = (scale(by_family[i], 200, bytes) + 1) / 2;
    line += text(std::exchange(separator, ", "), percent == 0 ? "<1" : text(percent), "% ", kFamilies[i]);
  }
  if (casts) line += "; cast on the way";
  if (bypasses) line += "; written past the cache";
  return line;
}

}  // namespace restride::cpu
