#include "support/random_tensor.h"

#include <cctype>

namespace restride::test {
namespace {

constexpr int64_t kTinySize = 4096;

int64_t random_extent(Random& random) {
  switch (random.between(0, 4)) {
    case 0: return random.between(1, 4);
    case 1: return random.between(2, 17);
    case 2: return random.pick({8, 16, 32, 64, 128, 256});
    case 3: return random.pick({15, 31, 63, 127}) + 2 * (random.one_in(2) ? 1 : 0);
    default: return random.between(18, 400);
  }
}

/// Any order of the axes in oneDNN's general notation, with up to three blocks.
std::string general_layout(Random& random, int64_t rank) {
  std::string axes, blocks;
  for (const int64_t axis : random.permutation(rank)) axes += static_cast<char>('a' + axis);
  for (int64_t count = random.between(0, 3); count > 0; --count) {
    char& letter = axes[random.between(0, rank - 1)];
    blocks += std::to_string(random.pick({2, 3, 4, 8, 16})) + static_cast<char>(std::tolower(letter));
    letter = static_cast<char>(std::toupper(letter));
  }
  return axes + blocks;
}

Shape random_strides(Random& random, const Shape& extents, int64_t element_size, Access access) {
  Shape order = random.permutation(std::ssize(extents));  // innermost first
  if (!random.one_in(3)) std::ranges::sort(order, std::greater<>());
  Shape strides(extents.size());
  int64_t stride = element_size;
  int widenings = 2;  // bounds the memory that the gaps take
  for (const int64_t axis : order) {
    if (extents[axis] == 1) {
      strides[axis] = random.between(-1000, 1000);
    } else if (access == Access::write || !random.one_in(10)) {
      if (random.one_in(3) && widenings-- > 0) {
        stride +=
            random.pick({stride, element_size, element_size * random.between(1, 3), random.between(1, 7)});
      }
      strides[axis] = random.one_in(5) ? -stride : stride;
      stride *= std::max<int64_t>(extents[axis], 1);
    }
  }
  return strides;
}

}  // namespace

DType random_dtype(Random& random) {
  if (random.one_in(6)) return DType::opaque(random.pick({1, 3, 3, 5, 6, 12, 16, 24, 40, 64, 100, 259}));
  return random.pick({u8, u8, u8, i8, boolean, i16, u16, f16, bf16, i32, u32, f32, f32, i64, f64, c64, c128});
}

Shape random_shape(Random& random, int64_t max_size) {
  const bool tiny = max_size <= kTinySize;
  Shape shape(tiny ? random.pick({0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6})
                   : random.pick({1, 2, 2, 3, 3, 4, 4, 4, 5, 6}));
  for (int64_t& extent : shape) {
    extent = !tiny ? random_extent(random) : random.one_in(40) ? 0 : random.between(1, 7);
  }
  while (!shape.empty() && reference::product(shape) > max_size) {
    int64_t& extent = shape[random.between(0, std::ssize(shape) - 1)];
    extent = (extent + 1) / 2;
  }
  if (!tiny) {
    int64_t& extent = shape[random.between(0, std::ssize(shape) - 1)];
    extent *= random.between(1, max_size / reference::product(shape));
  }
  return shape;
}

std::string random_layout(Random& random, const Shape& shape, int64_t max_size) {
  if (shape.empty() || shape.size() > Layout::kMaxAxes) return "";
  std::string layout = general_layout(random, std::ssize(shape));
  if (shape.size() == 4 && !random.one_in(4)) {
    layout = random.pick({"nchw", "nhwc", "nhwc", "nChw8c", "nChw16c", "OIhw16i16o", "OIhw4i16o4i"});
  } else if (shape.size() == 5 && !random.one_in(4)) {
    layout = random.pick({"ncdhw", "ndhwc", "nCdhw8c", "nCdhw16c"});
  }
  const int64_t padded_size = reference::product(reference::PhysicalAxes(layout, shape).shape());
  return padded_size <= 4 * std::max(max_size, kTinySize) ? layout : "";
}

Storage random_storage(Random& random, DType dtype, const Shape& shape, int64_t max_size, Access access) {
  Storage storage;
  if (random.one_in(5)) storage.layout = random_layout(random, shape, max_size);
  if (random.one_in(3)) {
    storage.strides =
        random_strides(random, reference::PhysicalAxes(storage.layout, shape).shape(), dtype.size(), access);
  }
  storage.shift = random.pick<int64_t>({0, 16, dtype.size(), random.between(1, 63)});
  return storage;
}

Constant random_constant(Random& random, DType dtype) {
  if (dtype.code() != TypeCode::opaque && dtype != boolean && random.one_in(2)) {
    return random.pick({0.0, 1.0, 2.5, 114.0});
  }
  Bytes element(dtype.size());
  random.fill(element);
  return element;
}

}  // namespace restride::test
