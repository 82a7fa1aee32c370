// Building a graph: every check that needs no more than one call's arguments.
#include "graph/boxes.h"
#include "graph/graph_impl.h"
#include "graph/limits.h"
#include "graph/ports.h"
#include "tensor/overlap.h"
#include "tensor/shape.h"

namespace restride {

using graph::Leaf;

namespace {

void check_room(const Graph::Impl& impl, std::string_view where, size_t added = 1) {
  graph::check_node_count(where, impl.kernels.size() + impl.leaves.size() + impl.outputs.size() + added);
}

Value add_leaf(Graph::Impl& impl, const TensorDesc& desc, Leaf::Role role, size_t index, size_t port = 0) {
  Value value(desc);
  impl.leaves.push_back({value, role, static_cast<int>(index), static_cast<int>(port)});
  impl.notes.add(value.node().get(), {value, static_cast<int>(impl.leaves.size() - 1)});
  return value;
}

void check_in_place(const std::string& where, const Kernel& kernel, const KernelOutput& output) {
  const int index = *output.in_place;
  if (index < 0 || index >= std::ssize(kernel.inputs)) {
    fail(ErrorKind::index, where, "in_place names input ", index, ", but the kernel has ",
         counted(kernel.inputs.size(), "input", "inputs"));
  }
  const Value& input = kernel.inputs[index].value;
  if (input.shape() != output.shape || input.dtype().size() != output.dtype.size()) {
    fail(where, output.dtype, ' ', output.shape, " cannot overwrite input ", index, ", which is ",
         input.dtype(), ' ', input.shape());
  }
}

void check_kernel(const Graph::Impl& impl, const Kernel& kernel) {
  std::string name = "kernel '" + kernel.name + "'";
  if (const size_t ports = kernel.inputs.size() + kernel.outputs.size(); ports > graph::kMaxPorts)
    fail(ErrorKind::overflow, name, "it has ", ports, " inputs and outputs; the most is ", graph::kMaxPorts);
  check_room(impl, name, 1 + kernel.outputs.size());
  name += ", ";
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    const auto& [value, port] = kernel.inputs[i];
    graph::check_port(name + "input " + std::to_string(i), port, value.dtype(), value.shape());
  }
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const KernelOutput& output = kernel.outputs[i];
    const std::string where = name + "output " + std::to_string(i);
    graph::check_port(where, output.port, output.dtype, output.shape);
    if (output.in_place) check_in_place(where, kernel, output);
  }
  graph::check_port(name + "scratch", {.alignment = kernel.scratch.alignment}, u8, {kernel.scratch.bytes});
}

void check_embed_part(const EmbedPart& part, size_t index, DType dtype, Ints shape) {
  const Value& x = part.value;
  if (x.dtype() != dtype)
    fail(ErrorKind::type, "embed", "part ", index, " has type ", x.dtype(), ", but part 0 has ", dtype);
  bool fits = x.shape().size() == shape.size() && part.offsets.size() == shape.size();
  for (size_t axis = 0; fits && axis < shape.size(); ++axis)
    fits = part.offsets[axis] >= 0 && part.offsets[axis] <= shape[axis] - x.shape()[axis];
  if (!fits) {
    fail("embed", "part ", index, " of shape ", x.shape(), " at offsets ", part.offsets,
         " does not fit shape ", shape);
  }
}

void check_embed_boxes(Ints shape, Span<graph::Box> boxes) {
  size_t cells = 0;
  graph::for_each_cell(graph::Box::whole(shape), boxes, [&](const graph::Box& cell, Span<int> covering) {
    if (covering.size() > 1)
      fail("embed", "parts ", covering[0], " and ", covering[1], " overlap at index ", cell.offsets);
    if (++cells > graph::kMaxEmbedCells) {
      fail(ErrorKind::overflow, "embed", "the faces of its ", boxes.size(), " parts cut shape ", shape,
           " into more than ", graph::kMaxEmbedCells, " boxes");
    }
  });
}

}  // namespace

Graph::Graph() : impl_(std::make_unique<Impl>()) {}
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

Value Graph::input(std::string name, const TensorDesc& desc, int64_t alignment) {
  const std::string where = "input '" + name + "'";
  check_room(*impl_, where);
  graph::check_alignment(where, alignment);
  const Value value = add_leaf(*impl_, desc, Leaf::Role::input, impl_->inputs.size());
  impl_->inputs.push_back({{name, {}}, value, desc, alignment});
  return label(value, std::move(name));
}

Value Graph::constant(std::string name, const ConstView& view) {
  if (view.data == nullptr && view.desc.size() != 0) fail("constant '" + name + "'", "its address is null");
  return label(Value(view), std::move(name));
}

void Graph::output(std::string name, const Value& value, const std::optional<TensorDesc>& desc,
                   int64_t alignment) {
  const std::string where = "output '" + name + "'";
  check_room(*impl_, where);
  graph::check_alignment(where, alignment);
  const TensorDesc stored = desc ? *desc : TensorDesc(value.dtype(), value.shape());
  if (stored.shape() != value.shape() || stored.dtype() != value.dtype()) {
    fail(stored.dtype() == value.dtype() ? ErrorKind::value : ErrorKind::type, where, "the buffer is ",
         stored.to_string(), ", but the value is ", value.dtype(), ' ', value.shape());
  }
  if (self_overlap(stored) != Overlap::no) fail(where, stored.to_string(), " overlaps itself");
  impl_->outputs.push_back({{std::move(name), {}}, value, stored, alignment});
}

std::vector<Value> Graph::kernel(Kernel kernel) {
  check_kernel(*impl_, kernel);
  const int first_leaf = static_cast<int>(impl_->leaves.size());
  std::vector<Value> results;
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const KernelOutput& output = kernel.outputs[i];
    const TensorDesc desc(output.dtype, output.shape, output.port.layout);
    std::string name = output.name;
    if (name.empty()) name = i == 0 ? kernel.name : kernel.name + ':' + std::to_string(i);
    results.push_back(label(add_leaf(*impl_, desc, Leaf::Role::computed, impl_->kernels.size(), i),
                            std::move(name), kernel.tags));
  }
  graph::Label own{kernel.name, kernel.tags};
  impl_->kernels.push_back({std::move(own), std::move(kernel), first_leaf});
  return results;
}

Value Graph::embed(Span<EmbedPart> parts, Ints shape, const std::optional<Scalar>& border) {
  if (parts.empty()) fail("embed", "needs at least one part");
  check_room(*impl_, "embed");
  const Value& first = parts.front().value;
  checked_size("embed", shape, first.dtype());
  if (border) border->encode(first.dtype(), std::string(first.dtype().size(), '\0').data(), "embed");

  graph::Embed embed{{}, border};
  std::vector<graph::Box> boxes;
  for (const EmbedPart& part : parts) {
    check_embed_part(part, boxes.size(), first.dtype(), shape);
    boxes.push_back({part.offsets, part.value.shape()});
    if (part.value.size() != 0) embed.parts.push_back(part);
  }
  check_embed_boxes(shape, boxes);
  Value result =
      add_leaf(*impl_, {first.dtype(), shape, first.layout()}, Leaf::Role::embed, impl_->embeds.size());
  impl_->embeds.push_back(std::move(embed));
  return result;
}

Value Graph::label(const Value& value, std::string name, Tags tags) {
  if (name.empty()) return value;
  graph::Note* note = impl_->notes.find(value.node().get());
  if (note == nullptr) note = &impl_->notes.add(value.node().get(), {value});
  if (note->label.name.empty()) note->label = {std::move(name), std::move(tags)};
  return value;
}

Value Graph::declare(std::string name, DType dtype, Ints shape) {
  const std::string where = "declare '" + name + "'";
  check_room(*impl_, where);
  checked_size(where, shape, dtype);
  const Value value = add_leaf(*impl_, {dtype, shape}, Leaf::Role::declared, impl_->definitions.size());
  impl_->definitions.emplace_back();
  return label(value, name.empty() ? "declared" : std::move(name));
}

void Graph::define(const Value& declared, const Value& value) {
  const Leaf* leaf = impl_->leaf_of(declared.node().get());
  if (leaf == nullptr || leaf->role != Leaf::Role::declared)
    fail("define", "the first argument did not come from this graph's declare");
  const std::string where = "define '" + impl_->label_of(declared.node().get())->name + "'";
  if (impl_->definitions[leaf->index]) fail(where, "it has a definition already");
  if (declared.dtype() != value.dtype() || declared.shape() != value.shape()) {
    fail(declared.dtype() == value.dtype() ? ErrorKind::value : ErrorKind::type, where, "it was declared as ",
         declared.dtype(), ' ', declared.shape(), ", but the value is ", value.dtype(), ' ', value.shape());
  }
  impl_->definitions[leaf->index] = value;
}

}  // namespace restride
