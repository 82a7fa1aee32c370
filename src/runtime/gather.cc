#include "restride/gather.h"

#include <cstring>

#include "cpu/share_work.h"
#include "ops/node.h"
#include "restride/buffer.h"
#include "restride/eager.h"
#include "restride/ops.h"
#include "runtime/aliasing.h"
#include "runtime/write_dense.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr const char* kName = "take";

/// Rows of adjacent bytes, picked from each of several tables and written one after another.
struct Lookup {
  const std::byte* tables;
  int64_t table_stride;
  int64_t row_stride;
  int64_t rows;
  int64_t row_bytes;
  Ints indices;
  std::byte* out;

  /// Writes a range of the result's rows. `kBytes` is their length, or 0 for any.
  template <int64_t kBytes>
  void write(int64_t begin, int64_t end) const {
    const Lookup own = *this;  // which no store can change
    const int64_t bytes = kBytes != 0 ? kBytes : row_bytes;
    const int64_t count = std::ssize(indices);
    for (std::byte* dst = out + begin * bytes; begin < end;) {
      const std::byte* table = tables + begin / count * table_stride;
      const Ints part = indices.subspan(begin % count, std::min(count - begin % count, end - begin));
      for (const int64_t index : part) {
        std::memcpy(dst, table + (index < 0 ? index + own.rows : index) * own.row_stride, bytes);
        dst += bytes;
      }
      begin += std::ssize(part);
    }
  }

  void run(int64_t result_rows, Executor* executor) const {
    constexpr int64_t kLeastWorkPerRow = 32;  // as the bytes that a plain copy moves in that time
    const int64_t work = std::max(row_bytes, kLeastWorkPerRow);
    const auto write_rows = row_bytes == 1    ? &Lookup::write<1>
                            : row_bytes == 2  ? &Lookup::write<2>
                            : row_bytes == 3  ? &Lookup::write<3>
                            : row_bytes == 4  ? &Lookup::write<4>
                            : row_bytes == 8  ? &Lookup::write<8>
                            : row_bytes == 12 ? &Lookup::write<12>
                            : row_bytes == 16 ? &Lookup::write<16>
                                              : &Lookup::write<0>;
    cpu::share_work(checked_mul(kName, result_rows, work), executor,
                    [&](int64_t begin, int64_t end) { (this->*write_rows)(begin / work, end / work); });
  }
};

/// Checks the indices, and counts those that do not continue the step before them.
int64_t count_irregular(Ints indices, int axis, const Dims& shape) {
  int64_t irregular = 0, last = 0, last_step = 0;
  for (const int64_t given : indices) {
    const int64_t index = normalize_index(kName, given, axis, shape);
    irregular += index - last != last_step ? 1 : 0;
    last_step = index - last;
    last = index;
  }
  return irregular;
}

/// The axes of `out` that stand for the indices.
Ints shape_of_indices(const Value& x, Ints indices, int axis, const Dims& out) {
  const Ints from = x.shape(), to = out;
  const size_t after = from.size() - axis - 1;
  if (to.size() + 1 >= from.size() && std::ranges::equal(from.first(axis), to.first(axis)) &&
      std::ranges::equal(from.last(after), to.last(after))) {
    const Ints between = to.subspan(axis, to.size() - axis - after);
    if (product(between) == std::ssize(indices)) return between;
  }
  fail(kName, "out has shape ", out, ", which does not fit ", indices.size(), " indices on axis ", axis,
       " of shape ", x.shape());
}

/// The memory of `x` under `shape`, if it has any in which the last axis is dense.
std::optional<ConstView> tables_in_place(const Value& x, Ints shape) {
  const Node* node = x.node().get();
  while (node->kind == NodeKind::reshape) node = node->operand.get();
  if (node->kind != NodeKind::input) return std::nullopt;
  const InputNode& input = as_input(*node);
  if (!input.is_bound || input.device.is_cuda() || input.desc.layout().block_count() != 0)
    return std::nullopt;
  std::optional<TensorDesc> desc = input.desc.reshaped(shape);
  if (!desc || (shape.back() > 1 && desc->strides().back() != x.dtype().size())) return std::nullopt;
  return ConstView(input.data, *std::move(desc));
}

void look_up(const ConstView& tables, Ints indices, const View& out, Executor* executor) {
  const Dims &shape = tables.desc.shape(), &strides = tables.desc.strides();
  const ConstView index_list(indices.data(), {std::ssize(indices)});
  const bool may_overlap = check_addresses({{&tables.desc, 1}, &tables.data}, {{&out.desc, 1}, &out.data},
                                           {{&index_list.desc, 1}, &index_list.data});
  write_dense(out, may_overlap, executor, [&](std::byte* dst) {
    const Lookup lookup{static_cast<const std::byte*>(tables.data), strides[0], strides[1], shape[1],
                        shape[2] * out.desc.dtype().size(),         indices,    dst};
    lookup.run(shape[0] * std::ssize(indices), executor);
  });
}

}  // namespace

void gather(const Value& x, Ints indices, int64_t axis, const View& out, Executor* executor) {
  const int along = normalize_axis(kName, axis, x.rank());
  const Ints indices_shape = shape_of_indices(x, indices, along, out.desc.shape());
  const int64_t irregular = count_irregular(indices, along, x.shape());
  const auto is_plan_better = [&](int64_t bytes) { return !is_costly_to_plan(irregular, bytes); };
  const auto run_plan = [&] { copy(take(x, indices, indices_shape, along), out, executor); };
  if (out.desc.dtype() != x.dtype())
    fail(ErrorKind::type, kName, "out has type ", out.desc.dtype(), ", but the input has ", x.dtype());
  if (out.desc.size() == 0) return;
  if (out.device.is_cuda() || is_plan_better(out.desc.byte_size())) return run_plan();

  const Ints extents = x.shape();
  const Dims shape{product(extents.first(along)), extents[along], product(extents.subspan(along + 1))};
  if (const std::optional<ConstView> tables = tables_in_place(x, shape))
    return look_up(*tables, indices, out, executor);

  const TensorDesc dense(x.dtype(), shape);
  if (is_plan_better(dense.byte_size())) return run_plan();
  const Buffer whole(dense.byte_size());
  copy(reshape(x, shape), View(whole.data(), dense), executor);
  look_up(ConstView(whole.data(), dense), indices, out, executor);
}

}  // namespace restride
