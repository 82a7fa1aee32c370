#include "tensor/overlap.h"

#include <numeric>

#include "tensor/shape.h"

namespace restride {
namespace {

constexpr int kSearchSteps = 1 << 20;

// Stands for `stride * i`, with `i` in [0, last].
struct Term {
  int64_t stride;
  int64_t last;
};
using Terms = SmallVector<Term, 16>;

void append_terms(const TensorDesc& desc, Terms& terms) {
  const Dims extents = desc.physical_shape();
  const Dims strides = desc.physical_strides();
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] > 1) terms.push_back({std::abs(strides[i]), extents[i] - 1});
  }
}

// Decides whether a sum of terms can land in an interval, by depth-first search from the largest stride.
class Search {
 public:
  explicit Search(Terms terms) {
    std::ranges::sort(terms, {}, &Term::stride);
    for (const Term& term : terms) {
      if (term.stride != 0 && !extends_earlier_term(term)) terms_.push_back(term);
    }
    for (const Term& term : terms_) {
      reach_.push_back(reach_.back() + term.stride * term.last);
      divisor_.push_back(std::gcd(divisor_.back(), term.stride));
    }
  }

  Overlap reaches(int64_t low, int64_t high) { return visit(terms_.size(), low, high); }

 private:
  // Two terms are one if the smaller fills the gaps of the larger.
  bool extends_earlier_term(const Term& term) {
    for (Term& earlier : terms_) {
      const int64_t ratio = term.stride / earlier.stride;
      if (term.stride % earlier.stride != 0 || ratio > earlier.last + 1) continue;
      earlier.last += ratio * term.last;
      return true;
    }
    return false;
  }

  Overlap visit(size_t count, int64_t low, int64_t high) {
    if (high < 0 || low > reach_[count]) return Overlap::no;
    if (count == 0) return Overlap::yes;
    if (round_up(low, divisor_[count]) > high) return Overlap::no;
    const auto [stride, last] = terms_[count - 1];
    const int64_t end = std::min(last, high / stride);
    for (int64_t i = std::max<int64_t>(0, ceil_div(low - reach_[count - 1], stride)); i <= end; ++i) {
      if (++steps_ > kSearchSteps) return Overlap::undecided;
      const Overlap found = visit(count - 1, low - i * stride, high - i * stride);
      if (found != Overlap::no) return found;
    }
    return Overlap::no;
  }

  Terms terms_;
  SmallVector<int64_t, 17> reach_{0};    // of the first n terms
  SmallVector<int64_t, 17> divisor_{0};  // likewise
  int steps_ = 0;
};

}  // namespace

Overlap overlap(const TensorDesc& a, const TensorDesc& b, int64_t distance) {
  if (a.size() == 0 || b.size() == 0) return Overlap::no;
  // Count up from the first byte of `a` and down from the last of `b`: do they meet?
  Terms terms;
  append_terms(a, terms);
  append_terms(b, terms);
  const int64_t gap = distance + b.byte_range().end - 1 - a.byte_range().begin;
  return Search(terms).reaches(gap - (a.dtype().size() - 1) - (b.dtype().size() - 1), gap);
}

Overlap self_overlap(const TensorDesc& desc) {
  if (desc.size() == 0) return Overlap::no;
  Terms axes;
  append_terms(desc, axes);
  std::ranges::sort(axes, {}, &Term::stride);

  // Let each axis in turn be the largest on which the two elements differ.
  const int64_t slack = desc.dtype().size() - 1;
  Terms differences;
  int64_t inner_reach = 0;
  for (const auto [stride, last] : axes) {
    if (stride <= inner_reach + slack) {
      Terms terms = differences;
      terms.push_back({stride, last - 1});
      const Overlap found = Search(terms).reaches(inner_reach - stride - slack, inner_reach - stride + slack);
      if (found != Overlap::no) return found;
    }
    differences.push_back({stride, 2 * last});
    inner_reach += stride * last;
  }
  return Overlap::no;
}

}  // namespace restride
