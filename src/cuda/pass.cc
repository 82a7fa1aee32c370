#include "cuda/pass.h"

#include <cmath>

#include "cuda/choose_box.h"
#include "cuda/jobs.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

// From these lengths on, runs keep the memory busy without shared memory: any run, and one of whole sectors.
constexpr int64_t kLongRunBytes = 512;
constexpr int64_t kLongAlignedRunBytes = 64;
// Beside a run this long, the sectors that its neighbours have to share with it do not count.
constexpr int64_t kVeryLongRunBytes = 2048;
// So few runs take a block one round, and need no tables.
constexpr int64_t kFewRuns = kThreads / 2;

bool is_long(const Nest& nest, const Copy& copy) {
  int64_t low_bits = copy.dst | copy.length;
  for (const int64_t stride : nest.targets[copy.target].strides) low_bits |= stride;
  return copy.length >= (low_bits % kSectorBytes == 0 ? kLongAlignedRunBytes : kLongRunBytes);
}

// A tile repays its barriers only by making the written rows longer than the runs.
bool suits_runs(const Nest& nest) {
  if (!nest.casts.empty()) return false;
  if (nest.copies.size() > 1)
    return std::ranges::all_of(nest.copies, [&](const Copy& copy) { return is_long(nest, copy); });
  const Copy& copy = nest.copies.front();
  return is_long(nest, copy) || nest.steps() <= kFewRuns ||
         !std::ranges::contains(nest.targets[copy.target].strides, copy.length);
}

class PassWriter {
 public:
  explicit PassWriter(TableWriter& tables) : tables_(tables) {}

  void add(const Nest& nest) {
    if (!tables_.has_room_for_job()) finish_launch();
    const auto longest = std::ranges::max_element(nest.copies, {}, &Copy::length);
    if (nest.casts.empty() && longest->length >= kVeryLongRunBytes && nest.copies.size() > 1)
      return add_parts(nest, std::max<size_t>(longest - nest.copies.begin(), 1));
    if (!suits_runs(nest)) {
      const Side reads = Side::reading(nest);
      const Side writes = Side::writing(nest);
      if (const std::optional<Box> box = choose_box(nest, reads, writes)) {
        const auto [job, reorder] = write_staged_job(nest, reads, writes, *box, tables_);
        return count(nest, job, reorder == Reorder::shuffle ? kShuffles : kGathers);
      }
    }
    // A single copy with a cast is short enough for a tile, so this has none.
    if (nest.copies.size() == 1) return count(nest, write_runs_job(nest, tables_), kRuns);
    add_parts(nest, nest.copies.size() / 2);
  }

  Pass finish(size_t pieces) {
    finish_launch();
    int64_t blocks = 0;
    for (const Launch& launch : launches_) blocks += launch.blocks;
    const int64_t bytes = bytes_[kRuns] + bytes_[kGathers] + bytes_[kShuffles];
    std::string line =
        text(counted(pieces, "piece", "pieces"), ", ", counted(bytes, "byte", "bytes"), ", ",
             counted(launches_.size(), "launch", "launches"), " of ", counted(blocks, "block", "blocks"));
    const char* separator = ": ";
    for (const auto& [kind, name] :
         {std::pair(kRuns, "runs"), {kGathers, "gathers"}, {kShuffles, "shuffles"}}) {
      if (bytes_[kind] == 0) continue;
      const int64_t percent =
          std::llround(100 * static_cast<double>(bytes_[kind]) / static_cast<double>(bytes));
      line += text(std::exchange(separator, ", "), percent == 0 ? "<1" : text(percent), "% ", name);
    }
    return {std::move(launches_), casts_ ? line + "; cast on the way" : line};
  }

 private:
  enum Kind { kRuns, kGathers, kShuffles };

  void add_parts(const Nest& nest, size_t in_first) {
    add(nest.part(0, in_first));
    add(nest.part(in_first, nest.copies.size() - in_first));
  }

  void count(const Nest& nest, Job job, Kind kind) {
    jobs_.push_back(job);
    bytes_[kind] += nest.bytes_written();
    casts_ = casts_ || !nest.casts.empty();
  }

  void finish_launch() {
    if (!jobs_.empty()) launches_.push_back(tables_.finish_launch(std::exchange(jobs_, {})));
  }

  TableWriter& tables_;
  std::vector<Job> jobs_;
  std::vector<Launch> launches_;
  int64_t bytes_[3] = {};
  bool casts_ = false;
};

}  // namespace

Pass write_pass(const fuse::Program& program, fuse::Pass stores, TableWriter& tables) {
  size_t pieces = 0;
  for (const fuse::Store& store : stores) pieces += store.pieces.size();
  PassWriter writer(tables);
  for (const Nest& nest : form_nests(program, std::move(stores))) writer.add(nest);
  return writer.finish(pieces);
}

}  // namespace restride::cuda
