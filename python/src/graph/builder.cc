// A graph's values are lazy values of a recording of its own, so every operation applies to them as it is.
#include "arguments/constant.h"
#include "arrays/result.h"
#include "fusing/lazy.h"
#include "graph/definitions.h"
#include "graph/long_work.h"
#include "graph/planned_graph.h"
#include "graph/ports.h"
#include "restride/graph.h"

namespace restride::python {
namespace {

TensorDesc to_desc(std::string_view operation, DType dtype, Ints shape, nb::handle layout_name,
                   nb::handle strides) {
  const Layout layout = to_layout({layout_name, operation, "layout"});
  const Dims steps = strides.is_none() ? Dims() : Argument(strides, operation, "strides").to_ints();
  return on_behalf_of(operation, [&] {
    return strides.is_none() ? TensorDesc(dtype, shape, layout)
                             : TensorDesc::strided(dtype, shape, layout, steps);
  });
}

std::string to_name(std::string_view operation, nb::handle name) {
  return std::string(Argument(name, operation, "name").to_text());
}

class GraphBuilder {
 public:
  nb::object input(nb::handle name, nb::handle shape, nb::handle dtype, nb::handle layout, nb::handle strides,
                   nb::handle alignment) {
    const ElementType type = Argument(dtype, "input", "dtype").to_type();
    const TensorDesc desc =
        to_desc("input", type.dtype(), Argument(shape, "input", "shape").to_ints(), layout, strides);
    const Value value = change(&Graph::input, to_name("input", name), desc,
                               Argument(alignment, "input", "alignment").to_int());
    types_.inputs.push_back(type);
    return hand_out(value, type);
  }

  nb::object constant(nb::handle name, nb::handle data, bool copy) {
    Array array = import_memory(data, Access::read, "constant", "array");
    if (copy) {
      const nb::object copied = evaluate(std::move(array).to_operand());
      array = import_memory(copied, Access::read, "constant", "array");
    }
    owners_.append(array.owner);
    return hand_out(change(&Graph::constant, to_name("constant", name), array.view), array.type);
  }

  void output(nb::handle name, nb::handle value, nb::handle layout, nb::handle strides,
              nb::handle alignment) {
    const Operand operand = take_in({value, "output", "value"});
    change(&Graph::output, to_name("output", name), operand.value,
           to_desc("output", operand.value.dtype(), operand.value.shape(), layout, strides),
           Argument(alignment, "output", "alignment").to_int());
    types_.outputs.push_back(operand.type);
  }

  /// `inputs` are pairs of a value and a port.
  nb::list kernel(nb::handle name, const nb::list& inputs, const nb::list& outputs, nb::handle scratch,
                  nb::handle tags) {
    Kernel kernel{.name = to_name("kernel", name), .run = call_python_kernel};
    const std::string operation = joined({"kernel '", kernel.name, "'"});
    std::vector<ElementType> types;
    for (const nb::handle input : inputs) {
      const nb::object value = input[0], port = input[1];
      const Operand operand = take_in({value, operation, "an input"});
      kernel.inputs.emplace_back(operand.value, to_port({port, operation, "a port"}));
      types.push_back(operand.type);
    }
    for (const nb::handle output : outputs) {
      types.push_back(Field(output, operation, "dtype")->to_type());
      kernel.outputs.push_back(to_kernel_output({output, operation, "an output"}, types.back().dtype()));
    }
    kernel.scratch = to_scratch({scratch, operation, "scratch"});
    kernel.tags = to_tags({tags, operation, "tags"});

    size_t port = kernel.inputs.size();
    const std::vector<Value> results = change(&Graph::kernel, std::move(kernel));
    types_.kernels.push_back(types);
    return list_of(results, [&](const Value& result) { return hand_out(result, types[port++]); });
  }

  nb::object embed(nb::handle pairs, nb::handle shape, nb::handle border) {
    const Argument given(pairs, "embed", "parts");
    std::vector<EmbedPart> parts;
    std::optional<ElementType> type;
    for (const nb::handle pair : given.to_tuple()) {
      if (!is_list_or_tuple(pair) || nb::len(pair) != 2)
        given.reject(ErrorKind::type, "a sequence of (value, offsets)");
      const nb::object value = pair[0], offsets = pair[1];
      const Operand operand = take_in({value, "embed", "a part"});
      if (!type) type = operand.type;
      if (operand.type != *type) {
        fail(ErrorKind::type, "embed",
             {"part ", std::to_string(parts.size()), " has type ", operand.type.name(), ", but part 0 has ",
              type->name()});
      }
      parts.push_back({operand.value, Argument(offsets, "embed", "offsets").to_ints()});
    }
    if (!type) fail(ErrorKind::value, "embed", {"needs at least one part"});
    std::optional<Scalar> fill;
    if (!border.is_none()) fill = to_constant({border, "embed", "border"}, *type);
    return hand_out(change(&Graph::embed, parts, Argument(shape, "embed", "shape").to_ints(), fill), *type);
  }

  nb::object label(nb::handle value, nb::handle name, nb::handle tags) {
    const Operand operand = take_in({value, "label", "value"});
    return hand_out(
        change(&Graph::label, operand.value, to_name("label", name), to_tags({tags, "label", "tags"})),
        operand.type);
  }

  nb::object declare(nb::handle name, nb::handle shape, nb::handle dtype) {
    const ElementType type = Argument(dtype, "declare", "dtype").to_type();
    const Dims extents = Argument(shape, "declare", "shape").to_ints();
    return hand_out(change(&Graph::declare, to_name("declare", name), type.dtype(), extents), type);
  }

  void define(nb::handle declared, nb::handle value) {
    change(&Graph::define, take_in({declared, "define", "declared"}).value,
           take_in({value, "define", "value"}).value);
  }

  PlannedGraph plan(nb::handle always_copy, nb::handle fast_capacity, nb::handle alignment,
                    nb::handle pin_ratio, nb::handle keep_constant_parts, nb::handle time_limit) const {
    PlanOptions options{
        .always_copy = Argument(always_copy, "plan", "always_copy").to_bool(false),
        .fast_capacity = Argument(fast_capacity, "plan", "fast_capacity").to_int(),
        .alignment = Argument(alignment, "plan", "alignment").to_int(),
        .pin_ratio = to_double({pin_ratio, "plan", "pin_ratio"}),
        .keep_constant_parts = Argument(keep_constant_parts, "plan", "keep_constant_parts").to_bool(false),
        .time_limit = to_double({time_limit, "plan", "time_limit"})};
    Schedule schedule = read_without_gil([&](const Graph& graph, LongWork& work) {
      options.poll = work.poll();
      return graph.plan(options);
    });
    return {std::move(schedule), types_, owners_};
  }

  void check(const PlannedGraph& planned) const {
    read_without_gil(
        [&](const Graph& graph, LongWork& work) { validate(graph, planned.schedule, work.poll()); });
  }

 private:
  template <class Read>
  std::invoke_result_t<Read, const Graph&, LongWork&> read_without_gil(Read read) const {
    const std::shared_ptr<const Graph> reader = graph_;
    LongWork work;
    return read(*reader, work);
  }

  /// It checks once the arguments are ready, since converting them can run Python code and let a reader in.
  template <class Method, class... Arguments>
  std::invoke_result_t<Method, Graph&, Arguments...> change(Method method, Arguments&&... arguments) {
    if (graph_.use_count() > 1) throw std::runtime_error("the graph cannot change while it is being planned");
    return std::invoke(method, *graph_, std::forward<Arguments>(arguments)...);
  }

  nb::object hand_out(const Value& value, const ElementType& type) const {
    return box<Lazy>(numpy_kind()->lazy_type, Operand{value, type, numpy_kind(), nb::none()}, recording_);
  }

  /// An array becomes a constant.
  Operand take_in(const Argument& value) {
    const Lazy* lazy = Lazy::from(value.object());
    const bool is_own = lazy && &lazy->recording() == recording_.get();
    if (lazy && !is_own && lazy->recording().is_plan())
      fail(ErrorKind::value, value.operation(), {value.name(), " belongs to another graph or to a plan"});
    Operand operand =
        is_own
            ? lazy->operand()
            : snapshot(
                  import_memory(value.object(), Access::read, value.operation(), value.name()).to_operand());
    if (!operand.owner.is_none()) owners_.append(operand.owner);
    return operand;
  }

  /// Shared with the calls that are reading it.
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  GraphTypes types_;
  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>(Recording::Mode::graph);
  /// Whatever keeps the constants alive.
  nb::list owners_;
};

}  // namespace

void define_graph_builder(nb::module_& module) {
  using nb::literals::operator""_a;
  const auto any = [](const char* name) { return nb::arg(name).none(); };
  const PlanOptions defaults;
  nb::class_<GraphBuilder>(module, "GraphBuilder", nb::is_final())
      .def(nb::init<>())
      .def("input", &GraphBuilder::input, any("name"), any("shape"), any("dtype"), any("layout"),
           any("strides"), any("alignment"))
      .def("constant", &GraphBuilder::constant, any("name"), any("array"), "copy"_a)
      .def("output", &GraphBuilder::output, any("name"), any("value"), any("layout"), any("strides"),
           any("alignment"))
      .def("kernel", &GraphBuilder::kernel, any("name"), "inputs"_a, "outputs"_a, any("scratch"), any("tags"))
      .def("embed", &GraphBuilder::embed, any("parts"), any("shape"), any("border"))
      .def("label", &GraphBuilder::label, any("value"), any("name"), any("tags"))
      .def("declare", &GraphBuilder::declare, any("name"), any("shape"), any("dtype"))
      .def("define", &GraphBuilder::define, any("declared"), any("value"))
      .def("plan", &GraphBuilder::plan, nb::kw_only(), any("always_copy") = defaults.always_copy,
           any("fast_capacity") = defaults.fast_capacity, any("alignment") = defaults.alignment,
           any("pin_ratio") = defaults.pin_ratio, any("keep_constant_parts") = defaults.keep_constant_parts,
           any("time_limit") = defaults.time_limit)
      .def("validate", &GraphBuilder::check, "planned"_a);
}

}  // namespace restride::python
