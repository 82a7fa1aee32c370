// Runs a schedule, and shows each kernel its tensors as NumPy arrays.
#include <optional>

#include "arrays/result.h"
#include "errors.h"
#include "graph/definitions.h"
#include "graph/planned_graph.h"
#include "restride/schedule_runner.h"

namespace restride::python {
namespace {

/// One call of `GraphRunner::run`. It holds the GIL only while a kernel runs.
class Run {
 public:
  static inline thread_local Run* current = nullptr;

  /// `owner` keeps every tensor alive, for as long as a kernel keeps a view.
  Run(const PlannedGraph& planned, nb::handle callback, nb::object owner)
      : planned_(planned), callback_(callback), owner_(std::move(owner)) {
    resume_moves();
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { current = nullptr; }

  void call_kernel(const KernelCall& call) {
    release_.reset();
    const std::vector<ElementType>& types = planned_.types.kernels[call.kernel];
    nb::list arrays;
    for (const ConstView& input : call.inputs) arrays.append(as_array(input, types[arrays.size()], 0));
    for (const View& output : call.outputs)
      arrays.append(as_array(output, types[arrays.size()], NPY_ARRAY_WRITEABLE));
    nb::object scratch = nb::none();
    if (!call.scratch.empty()) {
      const ConstView bytes(call.scratch.data(), TensorDesc(u8, {std::ssize(call.scratch)}));
      scratch = as_array(bytes, ElementType::from_name("uint8").value(), NPY_ARRAY_WRITEABLE);
    }
    callback_(call.kernel, arrays, scratch);
  }

  /// The kernel may have made runs of its own.
  void resume_moves() {
    current = this;
    release_.emplace(planned_.schedule.copied_bytes);
  }

 private:
  nb::object as_array(const ConstView& view, const ElementType& type, int flags) const {
    const Dims shape = view.desc.physical_shape(), strides = view.desc.physical_strides();
    nb::object array = checked(PyArray_NewFromDescr(&PyArray_Type, as_descr(type.descr().release()),
                                                    std::ssize(shape), shape.data(), strides.data(),
                                                    const_cast<void*>(view.data), flags, nullptr));
    if (PyArray_SetBaseObject(as_ndarray(array), owner_.inc_ref().ptr()) < 0) throw nb::python_error();
    return array;
  }

  const PlannedGraph& planned_;
  nb::handle callback_;
  nb::object owner_;
  /// Last, so that the GIL is back before anything else is destroyed.
  std::optional<GilRelease> release_;
};

class GraphRunner {
 public:
  /// The arenas are arrays, since a view that a kernel keeps may outlive the runner.
  GraphRunner(nb::handle_t<PlannedGraph> planned, nb::handle arena, nb::handle fast)
      : planned_(nb::cast<const PlannedGraph&>(planned)) {
    owners_.append(planned);
    const Schedule& schedule = planned_.schedule;
    runner_.emplace(schedule, RunnerOptions{.arena = adopt(arena, "arena", schedule.arena_bytes),
                                            .fast = adopt(fast, "fast", schedule.fast_bytes)});
  }

  /// An entry of `outs` may be None. `callback` takes a kernel's number, its arrays and its scratch memory.
  nb::list run(const nb::list& inputs, const nb::list& outs, nb::handle callback) {
    const Schedule& schedule = planned_.schedule;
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

    const Run run(planned_, callback, nb::tuple(owners));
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
    return Destination(dense, planned_.types.outputs[index], numpy_kind()).finish();
  }

  const PlannedGraph& planned_;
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
      .def("run", &GraphRunner::run, "inputs"_a, "outs"_a, "callback"_a);
}

}  // namespace restride::python
