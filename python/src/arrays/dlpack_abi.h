// The structures of DLPack 1 that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include "python_api.h"

namespace restride::python {

using DLTensor = nb::dlpack::dltensor;

inline constexpr uint32_t kMajorVersion = 1;
inline constexpr uint32_t kMinorVersion = 1;  // the first with the fp8 types

/// `DLManagedTensorVersioned`.
struct VersionedTensor {
  uint32_t major_version;
  uint32_t minor_version;
  void* context;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  DLTensor tensor;
};
inline constexpr uint64_t kReadOnlyFlag = 1;
inline constexpr uint64_t kCopiedFlag = 2;

/// `DLPackExchangeAPI`: a library's C functions, which pass arrays with no capsule and no Python call. They
/// return 0, or set a Python error.
struct ExchangeApi {
  uint32_t major_version;
  uint32_t minor_version;
  const ExchangeApi* previous;
  void* allocate;
  void* export_owned;
  int (*import_owned)(VersionedTensor* tensor, void** array);
  /// May be null. The shape and strides are the array's own, and last until Python code runs.
  int (*describe)(void* array, DLTensor* tensor);
  void* current_stream;
};

}  // namespace restride::python
