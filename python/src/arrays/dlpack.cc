#include "arrays/dlpack.h"

#include "arrays/gradients.h"
#include "boxed.h"
#include "errors.h"

namespace restride::python {
namespace {

DLPackType type_of(const DLTensor& tensor) {
  return {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes};
}

const DLTensor& open_capsule(nb::handle capsule, Access access, std::string_view operation,
                             std::string_view name) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) {
    return *static_cast<const DLTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  }
  if (!PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned"))
    fail(ErrorKind::type, operation,
         {"the __dlpack__ of ", name, " gave ", describe(capsule), ", not an unused DLPack capsule"});
  const auto* versioned =
      static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (versioned->major_version != kMajorVersion) {
    fail(ErrorKind::type, operation,
         {name, " comes in DLPack version ", std::to_string(versioned->major_version), ", not 1"});
  }
  if (access == Access::write && (versioned->flags & kReadOnlyFlag))
    fail(ErrorKind::value, operation, {name, " is read-only"});
  if (access == Access::write && (versioned->flags & kCopiedFlag))
    fail(ErrorKind::value, operation, {name, " cannot be written, as its library exports a copy of it"});
  return versioned->tensor;
}

Device device_of(const DLTensor& tensor, const Kind* kind, std::string_view operation,
                 std::string_view name) {
  switch (tensor.device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return {};
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      if (kind->gpu) return Device::cuda(tensor.device.device_id);
      fail(ErrorKind::type, operation,
           {name,
            " is on a GPU, where only the arrays of PyTorch, CuPy and JAX are known; convert it with "
            "from_dlpack"});
    default:
      fail(ErrorKind::type, operation,
           {name, " is neither in CPU nor in CUDA memory (DLPack device type ",
            std::to_string(tensor.device.device_type), ")"});
  }
}

ElementType checked_type(const DLTensor& tensor, std::string_view operation) {
  const DLPackType type = type_of(tensor);
  if (std::optional<ElementType> known = ElementType::from_dlpack(type)) return *std::move(known);
  fail(ErrorKind::type, operation,
       {type.bits % 8 ? "packed sub-byte types are not supported" : "the element type is not supported",
        " (DLPack code ", std::to_string(type.code), ", ", std::to_string(type.bits), " bits, ",
        std::to_string(type.lanes), " lanes)"});
}

Array to_array(const DLTensor& tensor, const Kind* kind, nb::object owner, std::string_view operation,
               std::string_view name) {
  const Device device = device_of(tensor, kind, operation, name);
  ElementType type = checked_type(tensor, operation);
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank || (tensor.ndim > 0 && !tensor.shape)) {
    fail(ErrorKind::value, operation,
         {name, " has no shape of 0 to ", std::to_string(kMaxRank), " axes; its rank is ",
          std::to_string(tensor.ndim)});
  }
  const Ints shape(tensor.shape, tensor.ndim);
  const int64_t size = type.dtype().size();
  Dims strides = tensor.strides ? Dims(Ints(tensor.strides, tensor.ndim)) : dense_strides(shape, {}, 1);
  const bool is_empty = std::ranges::count(shape, 0) > 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    // CuPy divides a negative byte stride by the size as an unsigned number, which this wraps back.
    uint64_t wrapped = 0;
    const bool fits_unsigned = !__builtin_mul_overflow(strides[axis], size, &wrapped);
    if (!__builtin_mul_overflow(strides[axis], size, &strides[axis]) || fits_unsigned) continue;
    // A stride that is never stepped along may be anything, and too large to scale.
    if (shape[axis] > 1 && !is_empty)
      fail(ErrorKind::value, operation, {name, " has a stride that overflows"});
    strides[axis] = 0;
  }
  if (!tensor.data && !is_empty) fail(ErrorKind::value, operation, {name, " has no memory"});
  void* data = tensor.data ? address_of(tensor) : nullptr;
  return {View(data, TensorDesc::strided(type.dtype(), shape, strides), device), std::move(type), kind,
          std::move(owner)};
}

/// A result that a framework owns. Any thread may delete it, without the GIL.
struct ExportedResult {
  VersionedTensor managed;
  Geometry geometry;
  Buffer buffer;
};

}  // namespace

bool is_described_by(const DLTensor& tensor, const TensorDesc& desc, Device device) {
  const int device_type = device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value;
  if (tensor.device.device_type != device_type ||
      (device.is_cuda() && tensor.device.device_id != device.index()))
    return false;
  const std::optional<ElementType> type = ElementType::from_dlpack(type_of(tensor));
  if (!type || type->dtype() != desc.dtype() || tensor.ndim != desc.rank() || desc.layout().rank() != 0)
    return false;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    int64_t stride = 0;
    if (__builtin_mul_overflow(tensor.strides[axis], desc.dtype().size(), &stride) ||
        tensor.shape[axis] != desc.shape()[axis] || stride != desc.strides()[axis])
      return false;
  }
  return true;
}

Array import_dlpack(nb::handle object, const Kind* kind, Access access, std::string_view operation,
                    std::string_view name) {
  const bool for_writing = access == Access::write;
  if (DLTensor tensor; QuickDescriber().describe(object, kind->exchange, tensor)) {
    Array array = to_array(tensor, kind, nb::borrow(object), operation, name);
    if (for_writing) kind->exchange->note_write(object);
    return array;
  }
  const bool tracked = kind->autograd && is_tracked(object);
  if (tracked && for_writing) refuse_gradient(operation, name, "writing to it would make wrong");
  // The capsule is kept and not consumed, so its own destructor releases the tensor.
  const nb::str subject(joined({operation, ": ", name}).c_str());
  const nb::object capsule = kind->framework.attr("export")(object, for_writing, subject);
  Array array = to_array(open_capsule(capsule, access, operation, name), kind, capsule, operation, name);
  if (tracked) array.tracked = nb::borrow(object);
  return array;
}

nb::object export_dlpack(nb::handle storage, const Geometry& geometry, const ElementType& type,
                         const Kind* kind) {
  const DLPackType element = type.to_dlpack();
  const nb::dlpack::dtype dtype{element.code, element.bits, element.lanes};
  auto result = std::make_unique<ExportedResult>();
  auto& [shape, strides] = result->geometry = geometry;
  for (int64_t& stride : strides) stride /= type.dtype().size();
  Buffer& buffer = unbox<Buffer>(storage);
  if (!kind->exchange) {
    nb::ndarray<nb::array_api> array(buffer.data(), shape.size(),
                                     reinterpret_cast<const size_t*>(shape.data()), storage, strides.data(),
                                     dtype, nb::device::cpu::value);
    return kind->framework.attr("from_dlpack")(array.cast(nb::rv_policy::reference));
  }
  result->buffer = std::move(buffer);
  const auto deleter = [](VersionedTensor* self) { delete static_cast<ExportedResult*>(self->context); };
  const DLTensor tensor{result->buffer.data(),
                        {nb::device::cpu::value, 0},
                        static_cast<int32_t>(shape.size()),
                        dtype,
                        shape.data(),
                        strides.data(),
                        0};
  result->managed = {kMajorVersion, kMinorVersion, result.get(), deleter, 0, tensor};
  return kind->exchange->adopt(&result.release()->managed);
}

}  // namespace restride::python
