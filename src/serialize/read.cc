// No shape or type of a result is taken from the bytes: each is worked out again by the operation that makes
// it, with that operation's checks.
#include "ops/axis_map.h"
#include "restride/ops.h"
#include "restride/serialize.h"
#include "serialize/check_runs.h"
#include "serialize/format.h"
#include "serialize/stream.h"
#include "tensor/shape.h"

namespace restride {
namespace {

using format::Record;

// Nodes need names that last. These only label `explain()` and errors, so any other may become "move".
const char* lasting_name(std::string_view name) {
  static constexpr const char* kNames[] = {
      "astype",         "broadcast_to", "concatenate", "depth_to_space",
      "expand_dims",    "fill",         "flip",        "index",
      "moveaxis",       "pad",          "rearrange",   "reorder",
      "repeat",         "reshape",      "roll",        "slice",
      "split",          "array_split",  "squeeze",     "stack",
      "space_to_depth", "swapaxes",     "take",        "sliding_window_view",
      "tile",           "transpose",    "gradient"};
  const auto* found = std::ranges::find(kNames, name);
  return found == std::end(kNames) ? "move" : *found;
}

// The node that an operation has just made, under its stored name and layout.
Value relabelled(const Value& made, const char* name, const Layout& layout) {
  const Node& old = *made.node();
  auto node = std::make_shared<Node>(old.kind, name, old.dtype, old.shape);
  node->layout = reorder(made, layout).layout();
  node->operand = old.operand;
  node->joined = old.joined;
  node->constants = old.constants;
  node->params = old.params;
  return Value(std::move(node));
}

class PlanReader {
 public:
  explicit PlanReader(format::Reader& in) : in_(in) {}

  PlanSource read() && {
    for (size_t left = in_.count(); left > 0; --left) plan_.inputs.emplace_back(in_.desc());
    for (size_t left = in_.count(); left > 0; --left) values_.push_back(read_value());
    for (size_t left = in_.count(); left > 0; --left) {
      plan_.results.push_back(earlier_value());
      plan_.outputs.push_back(in_.desc());
    }
    if (!in_.is_at_end()) fail("plan", "more bytes follow its end");
    return std::move(plan_);
  }

 private:
  const Value& earlier_value() { return values_[in_.index("value", values_.size())]; }

  Value read_value() {
    const auto record = static_cast<Record>(in_.index("record", static_cast<size_t>(Record::cast) + 1));
    if (record == Record::input) return plan_.inputs[in_.index("input", plan_.inputs.size())];
    if (record == Record::captured) return read_captured();

    const char* name = lasting_name(in_.string());
    const Layout layout = in_.layout();
    std::vector<Value> operands;
    for (size_t left = in_.count(); left > 0; --left) operands.push_back(earlier_value());
    if (record != Record::concat && operands.size() != (record == Record::constant ? 0 : 1))
      fail(name, "it cannot take ", counted(operands.size(), "operand", "operands"));

    const Value made = read_operation(record, operands);
    const bool is_new = operands.empty() || made.node() != operands[0].node();
    return is_new ? relabelled(made, name, layout) : reorder(made, layout);
  }

  Value read_operation(Record record, Span<Value> operands) {
    switch (record) {
      case Record::constant: {
        const DType dtype = in_.dtype();
        const Dims shape = in_.integers();
        return full(dtype, shape, read_element(dtype));
      }
      case Record::reshape: return reshape(operands[0], in_.integers());
      case Record::transpose: return transpose(operands[0], in_.integers());
      case Record::remap: return read_remap(operands[0]);
      case Record::concat: return concatenate(operands, in_.integer());
      default: return astype(operands[0], in_.dtype());
    }
  }

  std::string_view read_elements(DType dtype, int64_t count) {
    const std::string_view bytes = in_.string();
    if (std::ssize(bytes) != count * dtype.size())
      fail("elements", bytes.size(), " bytes are not ", count, " of ", dtype);
    return bytes;
  }

  Scalar read_element(DType dtype) {
    return Scalar::from_bytes(read_elements(dtype, 1).data(), dtype.size());
  }

  Value read_captured() {
    const Layout layout = in_.layout();
    const DType dtype = in_.dtype();
    const TensorDesc desc(dtype, in_.integers());
    auto node = std::make_shared<InputNode>(desc, nullptr, true);
    node->constants = read_elements(dtype, desc.size());
    node->data = node->constants.data();
    const Value stored(std::move(node));
    return layout.rank() == 0 ? stored : reorder(stored, layout);
  }

  Value read_remap(const Value& x) {
    Remap remap("remap", x);
    Dims shape = x.shape();
    Dims axes;
    for (size_t left = in_.count(); left > 0; --left) {
      const size_t axis = in_.index("axis", shape.size());
      axes.push_back(static_cast<int64_t>(axis));
      normalize_axes("remap", axes, x.rank());
      shape[axis] = in_.integer();
      checked_size("remap", shape, x.dtype());
      remap.begin_axis(static_cast<int>(axis), shape[axis]);

      std::vector<AxisRun> runs;
      for (size_t runs_left = in_.count(); runs_left > 0; --runs_left)
        runs.push_back(read_run(remap, x.dtype()));
      format::check_runs(runs, x.shape()[axis], shape[axis]);
    }
    return remap.finish();
  }

  AxisRun read_run(Remap& remap, DType dtype) {
    AxisRun run;
    for (int64_t* field : {&run.to, &run.copies, &run.from}) *field = in_.integer();
    if (run.from < 0) {
      remap.add_constant(read_element(dtype), run.to, run.copies);
    } else {
      for (int64_t* field : {&run.step, &run.count, &run.to_step, &run.copy_step}) *field = in_.integer();
      remap.add(run);
    }
    return run;
  }

  format::Reader& in_;
  PlanSource plan_;
  std::vector<Value> values_;
};

}  // namespace

PlanSource deserialize_source(std::string_view bytes) {
  format::Reader in(bytes);
  try {
    return PlanReader(in).read();
  } catch (const Error& error) {
    fail("deserialize", "the plan is invalid before byte ", in.offset(), ": ", error.what());
  }
}

}  // namespace restride
