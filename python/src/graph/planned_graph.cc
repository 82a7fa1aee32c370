// A schedule as dicts, whose keys are the fields of the records in `restride._schedule`.
#include "graph/planned_graph.h"

#include "arrays/tensor.h"
#include "graph/definitions.h"

namespace restride::python {
namespace {

using nb::literals::operator""_a;  // NOLINT(misc-unused-using-decls): the check misses literals

template <class... Fields>
nb::object record(Fields&&... fields) {
  return nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(std::forward<Fields>(fields)...);
}

nb::str text(std::string_view characters) { return nb::str(characters.data(), characters.size()); }
nb::object index_or_none(int index) { return index < 0 ? nb::object(nb::none()) : nb::int_(index); }
nb::tuple indices(const std::vector<int>& items) { return nb::tuple(list_of(items, index_or_none)); }

nb::object allocation_record(const Schedule::Allocation& allocation) {
  return record("memory"_a = text(to_string(allocation.memory)), "binding"_a = allocation.index,
                "offset"_a = allocation.offset, "size"_a = allocation.size,
                "alignment"_a = allocation.alignment, "first_step"_a = allocation.first_step,
                "last_step"_a = allocation.last_step);
}

nb::object tensor_record(const Schedule::Tensor& tensor) {
  const TensorDesc& desc = tensor.desc;
  const ByteRange range = desc.byte_range();
  return record("name"_a = text(tensor.name), "dtype"_a = text(desc.dtype().name()),
                "shape"_a = to_python(desc.shape()), "layout"_a = text(desc.layout().name()),
                "strides"_a = to_python(desc.strides()), "bytes"_a = desc.byte_size(),
                "allocation"_a = index_or_none(tensor.allocation), "offset"_a = tensor.offset,
                "span"_a = nb::make_tuple(tensor.offset + range.begin, tensor.offset + range.end),
                "parent"_a = index_or_none(tensor.parent), "first_step"_a = tensor.first_step,
                "last_step"_a = tensor.last_step);
}

nb::object step_record(const Schedule::Step& step) {
  return record("name"_a = text(step.name), "kernel"_a = index_or_none(step.kernel),
                "inputs"_a = indices(step.inputs), "outputs"_a = indices(step.outputs),
                "scratch"_a = index_or_none(step.scratch));
}

nb::object copy_record(const Schedule::Copy& copy) {
  const nb::dict tags;
  for (const auto& [key, value] : copy.tags) tags[text(key)] = text(value);
  return record("origin"_a = text(copy.origin), "operation"_a = text(copy.operation), "tags"_a = tags,
                "reason"_a = text(to_string(copy.reason)), "explanation"_a = text(copy.explanation),
                "bytes"_a = copy.bytes, "tensor"_a = index_or_none(copy.tensor),
                "step"_a = index_or_none(copy.step), "once"_a = copy.once,
                "is_optional"_a = copy.is_optional);
}

nb::object schedule_record(const PlannedGraph& planned) {
  const Schedule& schedule = planned.schedule;
  return record("allocations"_a = list_of(schedule.allocations, allocation_record),
                "tensors"_a = list_of(schedule.tensors, tensor_record),
                "setup"_a = list_of(schedule.setup, step_record),
                "steps"_a = list_of(schedule.steps, step_record),
                "copies"_a = list_of(schedule.copies, copy_record), "inputs"_a = indices(schedule.inputs),
                "outputs"_a = indices(schedule.outputs), "copied_bytes"_a = schedule.copied_bytes,
                "unplanned_bytes"_a = schedule.unplanned_bytes, "arena_bytes"_a = schedule.arena_bytes,
                "peak_live_bytes"_a = schedule.peak_live_bytes, "fast_bytes"_a = schedule.fast_bytes,
                "arena_alignment"_a = schedule.arena_alignment);
}

}  // namespace

void define_planned_graph(nb::module_& module) {
  nb::class_<PlannedGraph>(module, "PlannedGraph", nb::is_final()).def("describe", schedule_record);
}

}  // namespace restride::python
