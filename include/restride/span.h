#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

namespace restride {

/// A read-only list argument: a `std::span` that also accepts `{1, 2, 3}`. Never store one.
template <class T>
class Span : public std::span<const T> {
 public:
  using std::span<const T>::span;
  constexpr Span(std::span<const T> items) : std::span<const T>(items) {}
  constexpr Span(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
};

using Ints = Span<int64_t>;

}  // namespace restride
