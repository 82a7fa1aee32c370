#include "support/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <system_error>

#include "reference/numbers.h"
#include "support/text.h"

namespace restride::test {
namespace {

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void protect(void* pages, size_t size, int access) {
  if (mprotect(pages, size, access) != 0) throw std::system_error(errno, std::generic_category(), "mprotect");
}

bool is_poison(const uint8_t* begin, const uint8_t* end) {
  return begin == end || (*begin == Image::kPoison && std::equal(begin + 1, end, begin));
}

}  // namespace

GuardedPages::GuardedPages(size_t at_least) : size_((at_least / page_size() + 1) * page_size()) {
  void* pages =
      mmap(nullptr, size_ + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  begin_ = static_cast<uint8_t*>(pages) + page_size();
  protect(begin_, size_, PROT_READ | PROT_WRITE);
  madvise(begin_, size_, MADV_HUGEPAGE);  // only to save page faults
}

GuardedPages::~GuardedPages() { munmap(begin_ - page_size(), size_ + 2 * page_size()); }

void GuardedPages::make_read_only() const { protect(begin_, size_, PROT_READ); }

Image::Image(DType dtype, Shape shape, Storage storage)
    : dtype_(dtype),
      shape_(std::move(shape)),
      storage_(std::move(storage)),
      axes_(storage_.layout, shape_),
      strides_(storage_.strides) {
  const Shape extents = axes_.shape();
  if (strides_.empty()) {
    for (auto axis = extents.begin(); axis != extents.end(); ++axis) {
      strides_.push_back(reference::product({axis + 1, extents.end()}) * dtype.size());
    }
  }
  if (reference::product(extents) == 0) return;
  int64_t size = dtype.size();
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const int64_t reach = (extents[axis] - 1) * strides_[axis];
    origin_ -= std::min<int64_t>(reach, 0);
    size += std::abs(reach);
  }
  bytes_.assign(size, kPoison);
}

TensorDesc Image::desc() const {
  if (storage_.layout.empty()) {
    return storage_.strides.empty() ? TensorDesc(dtype_, shape_)
                                    : TensorDesc::strided(dtype_, shape_, strides_);
  }
  const Layout layout(storage_.layout);
  return storage_.strides.empty() ? TensorDesc(dtype_, shape_, layout)
                                  : TensorDesc::strided(dtype_, shape_, layout, strides_);
}

Array Image::read() const {
  return reference::generate(
      dtype_, shape_, [&](const Shape& index) { return &bytes_[origin_ + axes_.offset(index, strides_)]; });
}

void Image::write(const Array& array) {
  const uint8_t* next = array.bytes.data();
  for_each_lane([&](const Shape& index, int64_t at) {
    if (std::ranges::equal(index, shape_, std::less<>())) {
      std::memcpy(&bytes_[at], next, dtype_.size());
      next += dtype_.size();
    } else {
      std::memset(&bytes_[at], 0, dtype_.size());
    }
  });
}

void Image::for_each_lane(const std::function<void(const Shape&, int64_t)>& visit) const {
  reference::for_each_index(axes_.padded_shape(), [&](const Shape& index) {
    visit(index, origin_ + axes_.offset(index, strides_));
  });
}

Placed::Placed(const Image& image, Position position)
    : image_(&image),
      pages_(std::make_unique<GuardedPages>(image.bytes().size() + image.storage().shift)),
      lowest_(pages_->begin()) {
  if (position == Position::shifted) lowest_ += image.storage().shift;
  if (position == Position::back) lowest_ = pages_->end() - image.bytes().size();
}

void Placed::load_read_only() const {
  std::ranges::copy(image_->bytes(), lowest_);
  pages_->make_read_only();
}

void Placed::poison() const { std::memset(pages_->begin(), Image::kPoison, pages_->size()); }

std::string Placed::difference(bool any_nan) const {
  const Bytes& expected = image_->bytes();
  if (!is_poison(pages_->begin(), lowest_)) return "a byte below the tensor was written";
  if (!is_poison(lowest_ + expected.size(), pages_->end())) return "a byte above the tensor was written";
  if (std::equal(expected.begin(), expected.end(), lowest_)) return "";

  // Elements are compared one by one, and poisoned in a copy so that only writes to the gaps remain.
  const DType dtype = image_->desc().dtype();
  const int64_t size = dtype.size();
  const auto is_nan = [&](const uint8_t* element) {
    return any_nan && dtype.is_float() && std::isnan(reference::decode(dtype, element));
  };
  Bytes actual(lowest_, lowest_ + expected.size());
  std::string first;
  int64_t wrong = 0;
  image_->for_each_lane([&](const Shape& index, int64_t at) {
    uint8_t* got = &actual[at];
    const uint8_t* want = &expected[at];
    if (!std::equal(got, got + size, want) && !(is_nan(got) && is_nan(want)) && wrong++ == 0) {
      first = text(index) + " holds " + text(Bytes(got, got + size)) + " instead of " +
              text(Bytes(want, want + size));
    }
    std::fill_n(got, size, Image::kPoison);
  });
  if (wrong > 0) return text(wrong) + " wrong elements; the first, " + first;
  return is_poison(actual.data(), actual.data() + actual.size()) ? "" : "a byte between elements was written";
}

}  // namespace restride::test
