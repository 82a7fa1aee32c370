#include "arrays/gpu.h"

#include "arrays/dlpack.h"
#include "arrays/result.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "restride/streams.h"

namespace restride::python {
namespace {

std::string library_of(const Kind* kind) { return nb::str(kind->gpu.attr("library")).c_str(); }

CudaStream stream_at(uintptr_t handle) { return {reinterpret_cast<void*>(handle)}; }

}  // namespace

void refuse_mixing(std::string_view operation, std::string_view name, Site site, std::string_view other_name,
                   Site other) {
  if (site.device != other.device) {
    fail(ErrorKind::value, operation,
         {name, " is on ", site.device.name(), ", but ", other_name, " is on ", other.device.name(),
          "; move them to one device"});
  }
  fail(ErrorKind::type, operation,
       {name, " is ", library_of(site.kind), "'s, but ", other_name, " is ", library_of(other.kind),
        "'s; on a GPU, convert them to one library with from_dlpack"});
}

std::pair<nb::object, Array> allocate_on_gpu(TensorDesc&& desc, const ElementType& type, Site site) {
  const Dims shape = desc.physical_shape();
  const Dims strides = desc.physical_strides();
  Dims element_strides = strides;
  for (int64_t& stride : element_strides) stride /= type.dtype().size();
  const Kind* kind = site.kind->of_results;
  nb::object object = kind->allocate_on_gpu(to_python(shape), to_python(element_strides), type.name().c_str(),
                                            site.device.index());

  // A library may quietly make something else, as JAX does for float64, and writing that would overrun it.
  Array array = import_dlpack(object, kind, Access::read, "copy", "the result");
  if (array.view.device != site.device || array.type != type ||
      array.view.desc != TensorDesc::strided(type.dtype(), shape, strides)) {
    fail(ErrorKind::type, library_of(kind),
         {"asked for a result of ", type.name(), " ", describe(shape), " on ", site.device.name(),
          ", it made ", array.view.desc.to_string(), " on ", array.view.device.name()});
  }
  array.view.desc = std::move(desc);
  return {std::move(object), std::move(array)};
}

CudaStream current_stream(Site site) {
  return stream_at(nb::cast<uintptr_t>(site.kind->current_stream(site.device.index())));
}

nb::object hand_over(nb::object array, Site site) {
  return site.kind->hand_over ? site.kind->hand_over(site.device.index(), array) : std::move(array);
}

void define_streams(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def(
      "order_streams",
      [](int device, uintptr_t earlier, uintptr_t later) {
        order_streams(Device::cuda(device), stream_at(earlier), stream_at(later));
      },
      "device"_a, "earlier"_a, "later"_a);
  module.def(
      "wait_for_stream",
      [](int device, uintptr_t stream) {
        const GilRelease release(INT64_MAX);
        wait_for_stream(Device::cuda(device), stream_at(stream));
      },
      "device"_a, "stream"_a);
}

}  // namespace restride::python
