#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <vector>

#include "restride/c_api.h"

namespace restride::test {

using Ints64 = std::vector<int64_t>;
using Elements = std::vector<int32_t>;

inline void free_handle(restride_value* handle) { restride_value_free(handle); }
inline void free_handle(restride_plan* handle) { restride_plan_free(handle); }
inline void free_handle(restride_graph* handle) { restride_graph_free(handle); }
inline void free_handle(restride_schedule* handle) { restride_schedule_free(handle); }
inline void free_handle(restride_runner* handle) { restride_runner_free(handle); }
inline void free_handle(char* text) { restride_free(text); }

inline void check(restride_status status) {
  if (status != RESTRIDE_OK) throw std::runtime_error(restride_last_error());
}

/// Calls a function whose last parameter receives a handle, and owns that.
template <class Handle = restride_value, class Function, class... Args>
std::shared_ptr<Handle> make(Function function, Args... args) {
  Handle* handle = nullptr;
  check(function(args..., &handle));
  return {handle, [](Handle* owned) { free_handle(owned); }};
}

inline restride_desc desc_of(const Ints64& shape, restride_dtype dtype = RESTRIDE_I32) {
  return {dtype, static_cast<int>(shape.size()), shape.data(), nullptr, nullptr};
}

}  // namespace restride::test

#define EXPECT_STATUS(call, status, fragment) \
  EXPECT_EQ(call, status);                    \
  EXPECT_THAT(restride_last_error(), testing::HasSubstr(fragment))
