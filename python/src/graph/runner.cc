// Runs a schedule, and shows each kernel its tensors as NumPy arrays.
#include <algorithm>
#include <memory>
#include <optional>

#include "arrays/storage.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "gil_release.h"
#include "graph/definitions.h"
#include "graph/planned_graph.h"
#include "restride/schedule_runner.h"

namespace restride::python {
namespace {

/// What moves write before each kernel and after the last, in the order in which they run.
std::vector<int64_t> bytes_between_kernels(const Schedule& schedule) {
  std::vector<int64_t> gaps(1);
  for (const Schedule::Step& step : schedule.steps) {
    if (step.kernel >= 0) {
      gaps.push_back(0);
      continue;
    }
    for (const int id : step.outputs) gaps.back() += GilRelease::weight_of(schedule.tensors[id].desc);
  }
  return gaps;
}

/// The physical axes of `desc` at `data`, which `owner` keeps alive.
nb::object as_array(const void* data, const TensorDesc& desc, const ElementType& type, int flags,
                    nb::handle owner) {
  const Dims shape = desc.physical_shape(), strides = desc.physical_strides();
  nb::object array =
      checked(PyArray_NewFromDescr(&PyArray_Type, as_descr(type.descr().release()), std::ssize(shape),
                                   shape.data(), strides.data(), const_cast<void*>(data), flags, nullptr));
  if (PyArray_SetBaseObject(as_ndarray(array), owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return array;
}

/// One call of `GraphRunner::run`. It gives up the GIL for large moves.
class Run {
 public:
  static inline thread_local Run* current = nullptr;

  /// `owner` keeps every tensor alive, for as long as a kernel keeps a view.
  Run(const PlannedGraph& planned, Ints gaps, nb::handle functions, nb::object owner)
      : planned_(planned), next_gap_(gaps.data()), functions_(functions), owner_(std::move(owner)) {
    resume_moves();
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { current = nullptr; }

  void call_kernel(const KernelCall& call) {
    release_.reset();
    // A kernel that is not written in Python never looks for Ctrl-C.
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const std::vector<ElementType>& types = planned_.types.kernels[call.kernel];
    const nb::object arrays = checked(PyTuple_New(std::ssize(types)));
    Py_ssize_t port = 0;
    const auto add = [&](const auto& view, int flags) {
      PyTuple_SET_ITEM(arrays.ptr(), port,
                       as_array(view.data, view.desc, types[port], flags, owner_).release().ptr());
      ++port;
    };
    for (const ConstView& input : call.inputs) add(input, 0);
    for (const View& output : call.outputs) add(output, NPY_ARRAY_WRITEABLE);
    nb::object keywords;
    if (!call.scratch.empty()) {
      keywords = nb::dict();
      keywords["scratch"] = as_array(call.scratch.data(), {u8, {std::ssize(call.scratch)}},
                                     ElementType::from_name("uint8").value(), NPY_ARRAY_WRITEABLE, owner_);
    }
    PyObject* function = PyTuple_GET_ITEM(functions_.ptr(), call.kernel);
    if (!nb::steal(PyObject_Call(function, arrays.ptr(), keywords.ptr())).is_valid())
      pass_on_error(call.kernel);
  }

  /// The kernel may have made runs of its own.
  void resume_moves() {
    current = this;
    release_.emplace(*next_gap_++);
  }

 private:
  [[noreturn]] void pass_on_error(int kernel) const {
    nb::python_error error;
    if (error.matches(PyExc_Exception) && nb::hasattr(error.value(), "add_note")) {  // from Python 3.11
      const auto step = std::ranges::find(planned_.schedule.steps, kernel, &Schedule::Step::kernel);
      error.value().attr("add_note")(joined({"in the graph's kernel '", step->name, "'"}).c_str());
    }
    throw std::move(error);
  }

  const PlannedGraph& planned_;
  const int64_t* next_gap_;
  nb::handle functions_;
  nb::object owner_;
  /// Last, so that the GIL is back before anything else is destroyed.
  std::optional<GilRelease> release_;
};

class GraphRunner {
 public:
  /// The arenas are arrays, since a view that a kernel keeps may outlive the runner.
  GraphRunner(nb::handle_t<PlannedGraph> planned, nb::handle arena, nb::handle fast)
      : planned_(nb::cast<const PlannedGraph&>(planned)), gaps_(bytes_between_kernels(planned_.schedule)) {
    owners_.append(planned);
    const Schedule& schedule = planned_.schedule;
    runner_.emplace(schedule, RunnerOptions{.arena = adopt(arena, "arena", schedule.arena_bytes),
                                            .fast = adopt(fast, "fast", schedule.fast_bytes)});
  }

  /// An entry of `outs` may be None. `functions` has one for each kernel.
  nb::list run(const nb::list& inputs, const nb::list& outs, const nb::tuple& functions) {
    const Schedule& schedule = planned_.schedule;
    if (functions.size() != schedule.kernels.size())
      fail(ErrorKind::value, "run", {"needs a function for each kernel"});
    nb::list owners, results;
    owners.append(owners_);
    const auto bind = [&](nb::handle object, Access access, int tensor, const ElementType& type) {
      const std::string name =
          joined({access == Access::read ? "input '" : "output '", schedule.tensors[tensor].name, "'"});
      const Array array = import_memory(object, access, "run", name);
      if (array.type != type)
        fail(ErrorKind::type, "run", {name, " has type ", array.type.name(), ", not ", type.name()});
      owners.append(array.owner);
      return array.view;
    };

    std::vector<ConstView> input_views;
    for (size_t i = 0; i < schedule.inputs.size(); ++i) {
      input_views.emplace_back(
          bind(nb::object(inputs[i]), Access::read, schedule.inputs[i], planned_.types.inputs[i]));
    }
    std::vector<View> output_views;
    for (size_t i = 0; i < schedule.outputs.size(); ++i) {
      const nb::object out = outs[i].is_none() ? allocate_output(i) : nb::object(outs[i]);
      output_views.push_back(bind(out, Access::write, schedule.outputs[i], planned_.types.outputs[i]));
      results.append(out);
    }

    const Run run(planned_, gaps_, functions, nb::tuple(owners));
    runner_->run_checked(input_views, output_views);
    return results;
  }

 private:
  void* adopt(nb::handle object, std::string_view name, int64_t bytes) {
    const Array array = import_memory(object, Access::write, "Runner", name);
    if (array.view.device.is_cuda())
      fail(ErrorKind::value, "Runner",
           {name, " is on ", array.view.device.name(), ", but graphs run on the CPU"});
    if (!array.view.desc.is_dense() || array.view.desc.byte_size() < bytes) {
      fail(ErrorKind::value, "Runner",
           {name, " is ", array.view.desc.to_string(), ", but must be dense and hold ", std::to_string(bytes),
            " bytes"});
    }
    owners_.append(array.owner);
    return array.view.data;
  }

  nb::object allocate_output(size_t index) const {
    const Schedule::Tensor& tensor = planned_.schedule.tensors[planned_.schedule.outputs[index]];
    if (!tensor.desc.is_dense())
      fail(ErrorKind::value, "run", {"output '", tensor.name, "' has strides of its own, so pass it in out"});
    const TensorDesc dense(tensor.desc.dtype(), tensor.desc.shape(), tensor.desc.layout());
    const auto alignment = static_cast<size_t>(planned_.schedule.allocations[tensor.allocation].alignment);
    size_t room = dense.byte_size() + alignment - 1;
    const nb::object storage = new_storage(static_cast<int64_t>(room));
    void* data = data_of(storage);
    std::align(alignment, dense.byte_size(), data, room);
    nb::object array = as_array(data, dense, planned_.types.outputs[index], NPY_ARRAY_WRITEABLE, storage);
    if (dense.layout().is_row_major()) return array;
    return to_python(Tensor{std::move(array), dense.layout(), dense.shape()});
  }

  const PlannedGraph& planned_;
  std::vector<int64_t> gaps_;
  nb::list owners_;
  std::optional<Runner> runner_;
};

}  // namespace

void call_python_kernel(const KernelCall& call) {
  Run& run = *Run::current;
  run.call_kernel(call);
  run.resume_moves();
}

void define_graph_runner(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<GraphRunner>(module, "GraphRunner", nb::is_final())
      .def(nb::init<nb::handle_t<PlannedGraph>, nb::handle, nb::handle>(), "planned"_a, "arena"_a, "fast"_a)
      .def("run", &GraphRunner::run, "inputs"_a, "outs"_a, "functions"_a);
}

}  // namespace restride::python
