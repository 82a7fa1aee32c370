// One-line calls: `copy(transpose(pad(image, {{1, 1}})), out)`. Their plans come from a cache.
#pragma once

#include <optional>

#include "restride/plan.h"
#include "restride/scalar.h"

namespace restride {

/// Writes a value, made from views, into `out`. Shape and type must match; strides and layout are free.
RESTRIDE_API void copy(const Value& value, const View& out, Executor* executor = nullptr);
/// Writes several values in one pass, so that an input that they share is read once.
RESTRIDE_API void copy(Span<Value> values, Span<View> outs, Executor* executor = nullptr);

/// Sets every element of `out`.
RESTRIDE_API void fill(const View& out, const Scalar& value, Executor* executor = nullptr);
/// Broadcasts `values` into `out`: aligned at the right, or as a vector along `axis`.
RESTRIDE_API void fill(const View& out, const Value& values, std::optional<int64_t> axis = {},
                       Executor* executor = nullptr);

/// The calls above queue work on a GPU's default stream; these take another. None of them waits for it.
RESTRIDE_API void copy(const Value& value, const View& out, CudaStream stream);
RESTRIDE_API void copy(Span<Value> values, Span<View> outs, CudaStream stream);
RESTRIDE_API void fill(const View& out, const Scalar& value, CudaStream stream);
RESTRIDE_API void fill(const View& out, const Value& values, std::optional<int64_t> axis, CudaStream stream);

struct PlanCacheStats {
  int64_t plans = 0;
  int64_t bytes = 0;
  int64_t hits = 0;
  int64_t misses = 0;
};

/// The cache keeps the most recently used plans, up to 1,024 of them and 64 MiB.
RESTRIDE_API PlanCacheStats plan_cache_stats();
RESTRIDE_API void clear_plan_cache();

}  // namespace restride
