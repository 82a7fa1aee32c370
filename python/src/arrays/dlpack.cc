#include "arrays/dlpack.h"

#include <nanobind/ndarray.h>

#include "errors.h"

namespace restride::python {
namespace {

using DLTensor = nb::dlpack::dltensor;

/// DLPack's `DLManagedTensorVersioned`.
struct VersionedTensor {
  uint32_t major_version;
  uint32_t minor_version;
  void* context;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  DLTensor tensor;
};
constexpr uint64_t kReadOnlyFlag = 1;
constexpr uint64_t kCopiedFlag = 2;

const DLTensor& open_capsule(nb::handle capsule, Access access, std::string_view operation,
                             std::string_view name) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) {
    return *static_cast<const DLTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  }
  const auto* versioned =
      static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (!versioned) throw nb::python_error();
  if (versioned->major_version != 1) {
    fail(ErrorKind::type, operation,
         {name, " comes in DLPack version ", std::to_string(versioned->major_version), ", not 1"});
  }
  if (access == Access::write && (versioned->flags & (kReadOnlyFlag | kCopiedFlag))) {
    fail(ErrorKind::value, operation, {name, " is read-only"});
  }
  return versioned->tensor;
}

}  // namespace

Array import_dlpack(nb::handle object, const Kind* kind, Access access, std::string_view operation,
                    std::string_view name) {
  // The capsule is kept and not consumed, so its own destructor releases the tensor.
  const nb::str subject(joined({operation, ": ", name}).c_str());
  nb::object capsule = kind->framework.attr("export")(object, access == Access::write, subject);
  const DLTensor& tensor = open_capsule(capsule, access, operation, name);
  const int device = tensor.device.device_type;
  if (device != nb::device::cpu::value && device != nb::device::cuda_host::value &&
      device != nb::device::rocm_host::value) {
    fail(ErrorKind::type, operation,
         {name, " is not in CPU memory (DLPack device type ", std::to_string(device), ")"});
  }

  ElementType type =
      ElementType::from_dlpack({tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes}, operation);
  const Ints shape(tensor.shape, tensor.ndim);
  TensorDesc desc(type.dtype(), shape);
  if (tensor.strides) {
    Dims strides(Ints(tensor.strides, tensor.ndim));
    // A stride that is never stepped along may be anything, and too large to scale.
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      strides[axis] = shape[axis] > 1 && desc.size() > 0 ? strides[axis] * type.dtype().size() : 0;
    }
    desc = TensorDesc::strided(type.dtype(), shape, strides);
  }
  if (!tensor.data && desc.size() > 0) fail(ErrorKind::value, operation, {name, " has no memory"});
  void* data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  return {View(data, std::move(desc)), std::move(type), kind, std::move(capsule)};
}

nb::object export_dlpack(void* data, Ints shape, const ElementType& type, const Kind* kind,
                         nb::handle owner) {
  const DLPackType element = type.to_dlpack();
  nb::ndarray<nb::array_api> array(data, shape.size(), reinterpret_cast<const size_t*>(shape.data()), owner,
                                   nullptr, {element.code, element.bits, element.lanes},
                                   nb::device::cpu::value);
  return kind->framework.attr("from_dlpack")(array.cast(nb::rv_policy::reference));
}

}  // namespace restride::python
