#include "fuse/workspace.h"

#include <map>

#include "tensor/shape.h"

namespace restride::fuse {
namespace {

/// First fit.
class Arena {
 public:
  int64_t take(int64_t bytes) {
    const auto hole = std::ranges::find_if(
        holes_, [&](const auto& each) { return each.second - each.first >= bytes || each.second == size_; });
    int64_t offset = size_;
    if (hole != holes_.end()) {
      offset = hole->first;
      if (offset + bytes < hole->second) holes_.emplace(offset + bytes, hole->second);
      holes_.erase(hole);
    }
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  void release(int64_t begin, int64_t end) {
    if (const auto next = holes_.extract(end)) end = next.mapped();
    const auto after = holes_.lower_bound(begin);
    if (after != holes_.begin() && std::prev(after)->second == begin) begin = std::prev(after)->first;
    holes_[begin] = end;
  }

  int64_t size() const { return size_; }

 private:
  std::map<int64_t, int64_t> holes_;  // from the beginning of each to its end
  int64_t size_ = 0;
};

struct Room {
  int64_t offset;  // before it is moved
  int64_t bytes;
  size_t last_pass;
  int64_t shift = 0;
};

void place(Program& program, std::vector<Room>& rooms) {
  std::vector<std::vector<Room*>> written(program.passes.size()), last_read(program.passes.size());
  for (size_t i = 0; i < rooms.size(); ++i) {
    written[program.cuts[i].pass].push_back(&rooms[i]);
    last_read[rooms[i].last_pass].push_back(&rooms[i]);
  }
  Arena arena;
  for (size_t pass = 0; pass < program.passes.size(); ++pass) {
    for (Room* room : written[pass]) room->shift = arena.take(room->bytes) - room->offset;
    for (const Room* room : last_read[pass])
      arena.release(room->offset + room->shift, room->offset + room->shift + room->bytes);
  }
  program.workspace_size = arena.size();
}

}  // namespace

int64_t room_for(const TensorDesc& cut) { return round_up(cut.byte_size(), 64); }

void reuse_workspace(Program& program) {
  std::vector<Room> rooms;
  for (const Cut& cut : program.cuts)
    rooms.push_back(
        {rooms.empty() ? 0 : rooms.back().offset + rooms.back().bytes, room_for(cut.desc), cut.pass});
  const auto room_at = [&](int64_t offset) {
    return &*std::prev(std::ranges::upper_bound(rooms, offset, {}, &Room::offset));
  };
  std::vector<Room*> room_of_source;
  for (const Source& source : program.sources)
    room_of_source.push_back(source.place.space == Space::workspace ? room_at(source.readable.begin)
                                                                    : nullptr);

  for (size_t pass = 0; pass < program.passes.size(); ++pass) {
    for (const Store& store : program.passes[pass]) {
      for (const Piece& piece : store.pieces) {
        if (Room* room = room_of_source[piece.source]) room->last_pass = pass;
      }
    }
  }
  place(program, rooms);

  for (Pass& pass : program.passes) {
    for (Store& store : pass) {
      for (Piece& piece : store.pieces) {
        if (const Room* room = room_of_source[piece.source]) piece.src += room->shift;
        if (store.target.space == Space::workspace) piece.dst += room_at(piece.dst)->shift;
      }
    }
  }
  for (size_t i = 0; i < program.sources.size(); ++i) {
    ByteRange& readable = program.sources[i].readable;
    if (const Room* room = room_of_source[i])
      readable = {readable.begin + room->shift, readable.end + room->shift};
  }
}

}  // namespace restride::fuse
