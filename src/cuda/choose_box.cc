#include "cuda/choose_box.h"

#include <numeric>

#include "cuda/kernel/tables.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

// What starting a row or a tile costs, in bytes of traffic. These are estimates: a row wastes about one
// 32-byte sector at its ends and may open another page of memory, and a sector that is written in part costs
// more.
constexpr double kReadRowCost = 48;
constexpr double kWrittenRowCost = 64;
constexpr double kTileCost = 2048;
// Offsets within a tile have 32 bits.
constexpr int64_t kMostReach = INT32_MAX - 2 * kSourceBytes;

class BoxChooser {
 public:
  BoxChooser(const Nest& nest, const Side& reads, const Side& writes)
      : nest_(nest),
        reads_(reads),
        writes_(writes),
        source_(reads.principal()),
        target_(writes.principal()) {}

  std::optional<Box> choose() const {
    const Box one_step(nest_.extents.size(), 1);
    if (reads_.windows.size() + writes_.windows.size() > kMaxCursors || !fits(one_step)) return std::nullopt;
    if (fits(nest_.extents)) return nest_.extents;

    // Source rows get a length, output rows all the room that is left, and then anything may use the rest.
    std::optional<Box> best;
    for (const int64_t source_length : {0, 64, 128, 256, 512, 1024}) {
      Box box = one_step;
      lengthen_rows(box, source_, source_length);
      lengthen_rows(box, target_, kTileBytes);
      lengthen_rows(box, source_, kSourceBytes);
      for (size_t loop = box.size(); loop-- > 0;) {
        Box larger = box;
        if (grow(larger, loop, kTileBytes) && cost(larger) < cost(box)) box = larger;
      }
      if (!best || cost(box) < cost(*best)) best = box;
    }
    return best;
  }

 private:
  bool fits(const Box& box) const {
    return product(box) <= kTileBytes && fits(box, reads_, kSourceBytes) && fits(box, writes_, kTileBytes);
  }

  bool fits(const Box& box, const Side& side, int64_t room) const {
    for (const Window& window : side.windows) {
      const Footprint print = window.footprint(box, nest_.extents);
      if (print.length > room || print.reach > kMostReach) return false;
      room -= print.rows * pitch_of(print);
    }
    return room >= 0;
  }

  double cost(const Box& box) const {
    double total = kTileCost;
    for (const auto& [side, row_cost] : {std::pair(&reads_, kReadRowCost), {&writes_, kWrittenRowCost}}) {
      for (const Window& window : side->windows) {
        const Footprint print = window.footprint(box, nest_.extents);
        total += static_cast<double>(print.rows) * (static_cast<double>(print.length) + row_cost);
      }
    }
    for (size_t loop = 0; loop < box.size(); ++loop)
      total *= static_cast<double>(ceil_div(nest_.extents[loop], box[loop]));
    return total;
  }

  void lengthen_rows(Box& box, const Window& window, int64_t length) const {
    for (;;) {
      const Footprint print = window.footprint(box, nest_.extents);
      if (print.length >= length || print.next_loop < 0) return;
      const int64_t loop = print.next_loop;
      const int64_t wanted =
          box[loop] + ceil_div(length - print.length, std::abs(window.track->strides[loop]));
      // A loop that is only a little longer is better taken whole than in two overlapping parts.
      const int64_t extent = nest_.extents[loop];
      if (!grow(box, loop, 2 * extent <= 3 * wanted ? extent : wanted) || box[loop] < extent) return;
    }
  }

  // Takes up to `most` steps of a loop. Returns whether that is more than before.
  bool grow(Box& box, size_t loop, int64_t most) const {
    const int64_t before = box[loop];
    int64_t fitting = before;
    for (int64_t high = std::min(most, nest_.extents[loop]); fitting < high;) {
      box[loop] = fitting == before && high == nest_.extents[loop] ? high : (fitting + high + 1) / 2;
      if (fits(box)) {
        fitting = box[loop];
      } else {
        high = box[loop] - 1;
      }
    }
    box[loop] = evened(loop, fitting);
    if (box[loop] <= before || !fits(box)) box[loop] = before;
    return box[loop] > before;
  }

  // The fewest steps that take as few tiles as `most` would, and if possible keep tiles on whole sectors.
  int64_t evened(size_t loop, int64_t most) const {
    const int64_t extent = nest_.extents[loop];
    if (most == extent) return extent;
    const int64_t strides = std::gcd(source_.track->strides[loop], target_.track->strides[loop]);
    int64_t unit = kSectorBytes / std::gcd(kSectorBytes, strides);
    while (most % unit > most / 4) unit /= 2;
    return round_up(ceil_div(extent, ceil_div(extent, most - most % unit)), unit);
  }

  const Nest& nest_;
  const Side& reads_;
  const Side& writes_;
  const Window& source_;
  const Window& target_;
};

}  // namespace

std::optional<Box> choose_box(const Nest& nest, const Side& reads, const Side& writes) {
  return BoxChooser(nest, reads, writes).choose();
}

}  // namespace restride::cuda
