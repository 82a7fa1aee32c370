#include "fuse/sources.h"

namespace restride::fuse {
namespace {

constexpr size_t kMaxCasts = 8;

// Whether every value survives. `to` is a float type.
bool is_exact(DType from, DType to) { return to.size() > from.size(); }

}  // namespace

int Sources::add(Place place, DType dtype, ByteRange readable) {
  return add({place, dtype, {}, readable}, -1);
}

int Sources::add(Source source, int uncast) {
  const int number = static_cast<int>(program_.sources.size());
  program_.sources.push_back(std::move(source));
  uncast_.push_back(uncast < 0 ? number : uncast);
  return number;
}

int Sources::constant(DType dtype, std::string_view element) {
  const auto [entry, is_new] = constants_.try_emplace({dtype.code(), std::string(element)});
  if (is_new) {
    entry->second =
        add({Space::constant, static_cast<int>(program_.constants.size())}, dtype, {0, dtype.size()});
    program_.constants.emplace_back(element);
  }
  return entry->second;
}

int Sources::cast(int source, DType to) {
  Source result = program_.sources[source];
  Casts& casts = result.casts;
  const auto type_after = [&](size_t count) { return count == 0 ? result.dtype : DType(casts[count - 1]); };
  // Each cast rounds once, so one that loses nothing has no effect on the next.
  if (!casts.empty() && is_exact(type_after(casts.size() - 1), casts.back())) casts.pop_back();
  if (type_after(casts.size()) != to) casts.push_back(to.code());
  if (casts.empty()) return uncast_[source];
  if (casts.size() > kMaxCasts) throw TooManyPieces{};

  const auto [entry, is_new] = casts_.try_emplace({uncast_[source], {casts.begin(), casts.end()}});
  if (is_new) entry->second = add(std::move(result), uncast_[source]);
  return entry->second;
}

}  // namespace restride::fuse
