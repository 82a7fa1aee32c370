// Chooses the search's next step. Steps happen in valleys: level stretches between higher floors, where only
// the ready items that live within the stretch, its candidates, can start at the floor.
#pragma once

#include <random>
#include <variant>
#include <vector>

#include "graph/packing/min_tree.h"
#include "graph/packing/partial_packing.h"

namespace restride::packing {

struct Place {
  int item;
};

/// A valley has no candidate, so the room up to `level` stays empty.
struct Raise {
  Sections valley;
  int64_t level;
};

using Step = std::variant<Place, Raise, Conflict>;

class Brancher {
 public:
  Brancher(const Part& part, PartialPacking& packing);

  /// Picks the valley section that has the fewest ways forward for the conflicts it has had, and there the
  /// candidate that fits best. The packing must not be complete.
  Step next_step();

  /// Must hear of every change to the packing.
  void changed(Sections range);
  void blame(Sections culprit);
  /// Draws new priorities for the items, and lets old conflicts fade.
  void shuffle();

 private:
  struct Survey {
    bool has_candidate = false;
    /// The lowest start for a section that no candidate is placed in now.
    int64_t next_level = 0;
    /// The lowest end for a postponed item.
    int64_t postponed_end = kMaxHeight;
  };

  bool is_candidate(int item, Sections valley) const;
  /// Also counts the candidates of each section, as differences, in `candidates_`.
  Survey survey(Sections valley);
  void score_changes();
  void score_valley(Sections valley);
  Step raise(Sections valley);
  std::optional<int> best_candidate(Sections valley, int section) const;

  const Part& part_;
  PartialPacking& packing_;
  Sections changed_;
  MinTree scores_;
  std::vector<float> blame_;
  std::vector<int> candidates_;
  std::vector<double> priorities_;
  size_t shuffles_ = 0;
  std::minstd_rand random_;
};

}  // namespace restride::packing
