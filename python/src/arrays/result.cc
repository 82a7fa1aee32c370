#include "arrays/result.h"

#include "arrays/gradients.h"
#include "arrays/storage.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "restride/eager.h"

namespace restride::python {
namespace {

Array allocate(TensorDesc&& desc, const ElementType& type, Site site, nb::object& on_gpu) {
  if (site.device.is_cuda()) {
    auto [object, array] = allocate_on_gpu(std::move(desc), type, site);
    on_gpu = std::move(object);
    return std::move(array);
  }
  nb::object storage = new_storage(desc.byte_size());
  return {View(data_of(storage), std::move(desc)), type, site.kind->of_results, std::move(storage)};
}

TensorDesc stand_in_desc(const Operand& operand) {
  if (operand.strides.empty() || !operand.is_dense()) return operand.value.dense_desc();
  return TensorDesc::strided(operand.value.dtype(), operand.value.shape(), operand.strides);
}

void write(const Operand& result, const View& view, const nb::object& owner) {
  const auto run = [&](CudaStream stream) {
    const GilRelease release(view.desc.byte_size());
    copy(result.value, view, stream);
  };
  run_at(site_of(result), run, [&] { return nb::make_tuple(result.owner, owner); });
}

/// One pass for those of the results that are at `site`.
void write_all_at(Site site, std::span<const Operand> results, std::span<const Destination> destinations) {
  std::vector<Value> values;
  std::vector<View> views;
  values.reserve(results.size());
  views.reserve(results.size());
  int64_t bytes = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (site_of(results[i]) != site) continue;
    values.push_back(results[i].value);
    views.push_back(destinations[i].view());
    bytes += GilRelease::weight_of(views.back().desc);
  }
  const auto run = [&](CudaStream stream) {
    const GilRelease release(bytes);
    copy(values, views, stream);
  };
  run_at(site, run, [&] {
    nb::list owners;
    for (size_t i = 0; i < results.size(); ++i)
      owners.append(nb::make_tuple(results[i].owner, destinations[i].owner()));
    return owners;
  });
}

}  // namespace

Destination::Destination(TensorDesc desc, const ElementType& type, const Kind* kind, Device device)
    : array_(allocate(std::move(desc), type, {device, kind}, on_gpu_)) {}

Destination Destination::of(const Operand& result, nb::handle out, std::string_view operation,
                            Storage storage) {
  if (result.sources && !result.value.layout().is_row_major())
    refuse_gradient(operation, "an input", "a restride.Tensor cannot carry");
  if (!out || out.is_none())
    return {storage == Storage::result ? result.result_desc() : stand_in_desc(result), result.type,
            result.kind, result.device};
  if (result.sources) refuse_gradient(operation, "an input", "out= cannot carry");
  Array array = import_memory(out, Access::write, operation, "out");
  if (const Site site{array.view.device, array.kind}; site != site_of(result))
    refuse_mixing(operation, "out", site, "the input", site_of(result));
  if (array.view.desc.shape() != result.value.shape()) {
    fail(ErrorKind::value, operation,
         {"out has shape ", describe(array.view.desc.shape()), ", but the result has ",
          describe(result.value.shape())});
  }
  if (array.type != result.type) {
    fail(ErrorKind::type, operation,
         {"out has type ", array.type.name(), ", but the result has ", result.type.name()});
  }
  return {std::move(array), out};
}

nb::object Destination::finish() const {
  if (out_.is_valid()) return out_;
  const TensorDesc& desc = array_.view.desc;
  if (!on_gpu_.is_valid()) return array_on(array_.owner, desc, array_.type, array_.kind);
  nb::object array = hand_over(on_gpu_, {array_.view.device, array_.kind});
  return desc.layout().is_row_major() ? array
                                      : to_python(Tensor{std::move(array), desc.layout(), desc.shape()});
}

nb::object evaluate(const Operand& result, nb::handle out, std::string_view operation, Storage storage) {
  const Destination destination = Destination::of(result, out, operation, storage);
  on_behalf_of(operation, [&] { write(result, destination.view(), destination.owner()); });
  nb::object array = destination.finish();
  if (result.sources) attach_gradients({&result, 1}, {&array, 1});
  return array;
}

std::vector<nb::object> evaluate(std::span<const Operand> results, std::span<const nb::object> outs,
                                 std::string_view operation, Storage storage) {
  if (results.empty()) return {};
  const auto out_for = [&](size_t i) { return outs.empty() ? nullptr : outs[i].ptr(); };
  if (results.size() == 1) return {evaluate(results[0], out_for(0), operation, storage)};

  std::vector<Destination> destinations;
  destinations.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    destinations.push_back(Destination::of(results[i], out_for(i), operation, storage));
  for (auto next = results.begin(); next != results.end(); ++next) {
    const Site site = site_of(*next);
    if (std::none_of(results.begin(), next, [&](const Operand& earlier) { return site_of(earlier) == site; }))
      on_behalf_of(operation, [&] { write_all_at(site, results, destinations); });
  }
  std::vector<nb::object> arrays;
  arrays.reserve(results.size());
  for (const Destination& destination : destinations) arrays.push_back(destination.finish());
  attach_gradients(results, arrays);
  return arrays;
}

Operand snapshot(const Operand& operand) {
  Operand copy = [&] {
    if (operand.sources) return import_memory(evaluate(operand), Access::read, "fuse", "a copy").to_operand();
    nb::object on_gpu;
    Array memory = allocate(operand.value.dense_desc(), operand.type, site_of(operand), on_gpu);
    write(operand, memory.view, memory.owner);
    return std::move(memory).to_operand();
  }();
  copy.strides = operand.strides;
  copy.keeps_channels_last = operand.keeps_channels_last;
  return copy;
}

}  // namespace restride::python
