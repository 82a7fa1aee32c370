#include "restride/join.h"

#include <cstring>

#include "cpu/share_work.h"
#include "runtime/aliasing.h"
#include "runtime/write_dense.h"
#include "tensor/fail.h"
#include "tensor/shape.h"

namespace restride {
namespace {

/// Writes a range of the result's bytes. `ends` says where each input's part of a row ends.
void join_range(Span<DenseRows> inputs, Ints ends, std::byte* out, int64_t begin, int64_t end) {
  int64_t row = begin / ends.back();
  const int64_t column = begin % ends.back();
  size_t i = std::ranges::upper_bound(ends, column) - ends.begin();
  int64_t skipped = inputs[i].row_bytes - (ends[i] - column);
  for (; begin < end; i = 0, ++row) {
    for (; i < inputs.size() && begin < end; ++i, skipped = 0) {
      const auto [data, row_bytes] = inputs[i];
      const int64_t bytes = std::min(row_bytes - skipped, end - begin);
      if (bytes != 0)
        std::memcpy(out + begin, static_cast<const std::byte*>(data) + row * row_bytes + skipped, bytes);
      begin += bytes;
    }
  }
}

}  // namespace

void join(Span<DenseRows> inputs, int64_t rows, const View& out, Executor* executor) {
  constexpr const char* kJoin = "join";
  if (out.device.is_cuda()) fail(kJoin, "out must be on the CPU");
  if (rows < 0) fail(kJoin, "rows is negative: ", rows);
  check_addresses({}, {{&out.desc, 1}, &out.data});
  const ByteRange range = out.desc.byte_range();
  const auto out_at = reinterpret_cast<uintptr_t>(out.data);

  Dims ends;
  int64_t row_bytes = 0;
  bool may_overlap = false;
  for (const DenseRows& input : inputs) {
    if (input.row_bytes < 0) fail(kJoin, "input ", ends.size(), " has rows of ", input.row_bytes, " bytes");
    const int64_t bytes = checked_mul(kJoin, rows, input.row_bytes);
    if (bytes != 0 && input.data == nullptr) fail(kJoin, "input ", ends.size(), " has a null address");
    const auto at = reinterpret_cast<uintptr_t>(input.data);
    may_overlap = may_overlap || (at < out_at + range.end && out_at + range.begin < at + bytes);
    ends.push_back(row_bytes = checked_add(kJoin, row_bytes, input.row_bytes));
  }
  const int64_t bytes = checked_mul(kJoin, rows, row_bytes);
  if (const int64_t wanted = out.desc.size() * out.desc.dtype().size(); bytes != wanted)
    fail(kJoin, "the inputs have ", bytes, " bytes, but out has ", wanted);
  if (bytes == 0) return;

  write_dense(out, may_overlap, executor, [&](std::byte* dst) {
    cpu::share_work(bytes, executor,
                    [&](int64_t begin, int64_t end) { join_range(inputs, ends, dst, begin, end); });
  });
}

}  // namespace restride
