#include "graph/packing/brancher.h"

#include <algorithm>

namespace restride::packing {
namespace {

// Scores below those of real choices.
constexpr float kDeadEnd = -2;
constexpr float kNoChoice = -1;

// The rest are empirical.
constexpr float kInitialBlame = 0.1F;
constexpr float kBlameKept = 0.5F;
constexpr int kChoicesInAGap = 2;
constexpr double kPriorityNoise = 0.5;
constexpr double kReachesWall = 2;
constexpr double kLevelWithWall = 8;
// A wide valley is split near its middle, since filling it from an edge would take quadratic time.
constexpr int kWideValley = 256;
constexpr float kEdgePenalty = 64;

}  // namespace

Brancher::Brancher(const Part& part, PartialPacking& packing)
    : part_(part),
      packing_(packing),
      scores_(part.sections()),
      blame_(part.sections()),
      candidates_(part.sections() + 1),
      priorities_(part.items.size()) {
  shuffle();
}

void Brancher::shuffle() {
  const Order order = kOrders[shuffles_++ % std::size(kOrders)];
  for (size_t i = 0; i < priorities_.size(); ++i) {
    const double noise = kPriorityNoise * static_cast<double>(random_()) / std::minstd_rand::max();
    priorities_[i] = priority(part_.items[i], order) * (1 + noise);
  }
  for (float& blame : blame_) blame *= kBlameKept;
  changed({0, part_.sections()});
  packing_.add_work(std::ssize(priorities_));
}

void Brancher::changed(Sections range) { changed_ = changed_.count() == 0 ? range : changed_.hull(range); }

void Brancher::blame(Sections culprit) {
  for (int s = culprit.begin; s < culprit.end; ++s) blame_[s] += 1.0F / static_cast<float>(culprit.count());
  changed(culprit);
}

Step Brancher::next_step() {
  score_changes();
  const int section = scores_.lowest();
  const Sections valley = packing_.stretch_at(section);
  if (scores_[section] == kDeadEnd) return Conflict{packing_.with_walls(valley), {section, section + 1}};
  const std::optional<int> item = best_candidate(valley, section);
  if (!item) return raise(valley);
  const Sections life = part_.items[*item].life;
  if (!packing_.fits_at(*item, packing_.floor(section))) return Conflict{life, life};
  return Place{*item};
}

bool Brancher::is_candidate(int item, Sections valley) const {
  const int64_t floor = packing_.floor(valley.begin);
  return packing_.status(item) == Status::ready && valley.contains(part_.items[item].life) &&
         round_up(floor, part_.items[item].alignment) == floor;
}

Brancher::Survey Brancher::survey(Sections valley) {
  const int64_t floor = packing_.floor(valley.begin);
  const int first = packing_.first_item_from(valley.begin);
  const int last = packing_.first_item_from(valley.end);
  std::fill_n(candidates_.begin() + valley.begin, valley.count() + 1, 0);
  Survey result{.next_level = packing_.wall_height(valley)};
  for (int i = first; i < last; ++i) {
    const Item& item = part_.items[i];
    if (packing_.status(i) == Status::placed || item.life.end > valley.end) continue;
    const int64_t offset = round_up(floor, item.alignment);
    if (packing_.status(i) == Status::postponed) {
      result.postponed_end = std::min(result.postponed_end, offset + item.size);
    } else if (offset > floor) {
      result.next_level = std::min(result.next_level, offset);
    } else {
      result.has_candidate = true;
      result.next_level = std::min(result.next_level, floor + item.size);
      ++candidates_[item.life.begin];
      --candidates_[item.life.end];
    }
  }
  packing_.add_work(valley.count() + last - first);
  return result;
}

void Brancher::score_changes() {
  // The stretches on both sides may have become valleys, or ceased to be.
  const Sections range{packing_.stretch_at(std::max(changed_.begin - 1, 0)).begin,
                       packing_.stretch_at(std::min(changed_.end, part_.sections() - 1)).end};
  for (int s = range.begin; s < range.end; ++s) scores_[s] = MinTree::kUnscored;
  for (int s = range.begin; s < range.end;) {
    const Sections stretch = packing_.stretch_at(s);
    if (packing_.load(s) > 0 && packing_.floor(s) < packing_.wall_height(stretch)) score_valley(stretch);
    s = stretch.end;
  }
  scores_.commit(range);
  packing_.add_work(range.count());
  changed_ = {};
}

void Brancher::score_valley(Sections valley) {
  const Survey found = survey(valley);
  const int edge = valley.count() > kWideValley ? valley.count() / 4 : 0;
  int candidates = 0;
  for (int s = valley.begin; s < valley.end; ++s) {
    candidates += candidates_[s];
    const bool allows_gap = packing_.fits_above(s, found.next_level);
    if (candidates == 0 && !allows_gap) {
      scores_[s] = kDeadEnd;
    } else if (!found.has_candidate || (candidates == 1 && !allows_gap)) {
      scores_[s] = kNoChoice;
    } else if (candidates > 0) {
      const auto choices = static_cast<float>(candidates + (allows_gap ? kChoicesInAGap : 0));
      const bool at_edge = s < valley.begin + edge || s >= valley.end - edge;
      scores_[s] = choices * (at_edge ? kEdgePenalty : 1) / (kInitialBlame + blame_[s]);
    }
  }
}

Step Brancher::raise(Sections valley) {
  const Survey found = survey(valley);
  // A postponed item that fits into the gap could sink to where it was refuted.
  if (found.postponed_end <= found.next_level) return Conflict{packing_.with_walls(valley), valley};
  return Raise{valley, found.next_level};
}

std::optional<int> Brancher::best_candidate(Sections valley, int section) const {
  std::optional<int> best;
  double best_priority = 0;
  for (int i = packing_.first_item_from(valley.begin); i < packing_.first_item_from(section + 1); ++i) {
    const Item& item = part_.items[i];
    if (item.life.end <= section || !is_candidate(i, valley)) continue;
    // An item that leaves the skyline simple leaves the most items room to fit.
    const int64_t top = packing_.floor(section) + item.size;
    const auto fit = [&](int boundary, int wall) {
      return packing_.joined(boundary) && packing_.floor(wall) == top ? kLevelWithWall : kReachesWall;
    };
    double priority = priorities_[i];
    if (item.life.begin == valley.begin) priority *= fit(valley.begin, valley.begin - 1);
    if (item.life.end == valley.end) priority *= fit(valley.end, valley.end);
    if (priority > best_priority) {
      best = i;
      best_priority = priority;
    }
  }
  return best;
}

}  // namespace restride::packing
