#include "cpu/shifts.h"

#include <map>

namespace restride::cpu {
namespace {

// Where a shift begins or ends, as a fraction of the output, and how that changes the work for each fraction.
struct Handover {
  double at;
  double density;
  int64_t* time;
};

}  // namespace

std::vector<Shift> shifts_in_output_order(std::span<const Move> moves, int64_t work) {
  std::map<fuse::Place, ByteRange> targets;
  for (const Move& move : moves) {
    const ByteRange written = move.walk().written_range();
    ByteRange& whole = targets.try_emplace(move.walk().target, written).first->second;
    whole = {std::min(whole.begin, written.begin), std::max(whole.end, written.end)};
  }

  std::vector<Shift> shifts(moves.size());
  std::vector<Handover> handovers;
  handovers.reserve(2 * moves.size());
  for (size_t i = 0; i < moves.size(); ++i) {
    const ByteRange written = moves[i].walk().written_range();
    const ByteRange whole = targets[moves[i].walk().target];
    const auto fraction = [&](int64_t bytes) {
      return static_cast<double>(bytes) / static_cast<double>(whole.size());
    };
    const double density = static_cast<double>(moves[i].work()) / fraction(written.size());
    handovers.push_back({fraction(written.begin - whole.begin), density, &shifts[i].begin});
    handovers.push_back({fraction(written.end - whole.begin), -density, &shifts[i].end});
  }

  std::ranges::sort(handovers, {}, &Handover::at);
  double at = 0, density = 0, done = 0;
  for (const Handover& handover : handovers) {
    done += density * (handover.at - at);
    at = handover.at;
    density += handover.density;
    *handover.time = static_cast<int64_t>(std::clamp(done, 0.0, static_cast<double>(work)));
  }
  // Rounding must leave no shift empty.
  for (Shift& shift : shifts) {
    shift.begin = std::min(shift.begin, work - 1);
    shift.end = std::clamp(shift.end, shift.begin + 1, work);
  }
  return shifts;
}

}  // namespace restride::cpu
