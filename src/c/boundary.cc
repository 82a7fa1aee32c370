#include "c/boundary.h"

#include <cstdio>

#include "restride/executor.h"

namespace restride::c {
namespace {

// Fixed, so that reporting a lack of memory needs none.
thread_local char last_error[1024];

restride_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::value: return RESTRIDE_ERROR_VALUE;
    case ErrorKind::type: return RESTRIDE_ERROR_TYPE;
    case ErrorKind::index: return RESTRIDE_ERROR_INDEX;
    case ErrorKind::axis: return RESTRIDE_ERROR_AXIS;
    case ErrorKind::overflow: return RESTRIDE_ERROR_OVERFLOW;
  }
  return RESTRIDE_ERROR_OTHER;
}

}  // namespace

restride_status report(const char* function) noexcept {
  const auto note = [&](restride_status status, const char* message) {
    std::snprintf(last_error, sizeof last_error, "%s: %s", function, message);
    return status;
  };
  try {
    throw;
  } catch (const Error& error) {
    return note(status_of(error.kind()), error.what());
  } catch (const KernelFailure& error) {
    return note(RESTRIDE_ERROR_KERNEL, error.what());
  } catch (const std::bad_alloc&) {
    return note(RESTRIDE_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return note(RESTRIDE_ERROR_OTHER, error.what());
  } catch (...) {
    return note(RESTRIDE_ERROR_OTHER, "an exception of unknown type");
  }
}

char* to_malloced(std::string_view bytes) {
  auto* memory = static_cast<char*>(std::malloc(bytes.size() + 1));
  if (memory == nullptr) throw std::bad_alloc();
  *std::copy(bytes.begin(), bytes.end(), memory) = '\0';
  return memory;
}

}  // namespace restride::c

namespace c = restride::c;

const char* restride_last_error() { return c::last_error; }
const char* restride_version() { return RESTRIDE_VERSION; }
void restride_free(void* memory) { std::free(memory); }

restride_status restride_get_num_threads(int* count) {
  return c::guarded(__func__, [&] { c::required(count, "count") = restride::num_threads(); });
}

restride_status restride_set_num_threads(int count) {
  return c::guarded(__func__, [&] { restride::set_num_threads(count); });
}
