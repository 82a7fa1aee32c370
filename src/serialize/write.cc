#include "ops/axis_map.h"
#include "restride/eager.h"
#include "restride/serialize.h"
#include "runtime/plan_impl.h"
#include "serialize/check_runs.h"
#include "serialize/format.h"
#include "serialize/stream.h"
#include "tensor/fail.h"

namespace restride {
namespace {

using format::Record;

class PlanWriter {
 public:
  explicit PlanWriter(const Plan::Impl& plan) : plan_(plan), chain_(plan.results) {}

  std::string write() && {
    out_.integer(std::ssize(plan_.inputs));
    for (const TensorDesc& input : plan_.inputs) out_.desc(input);
    out_.integer(std::ssize(chain_.nodes()));
    for (const Node* node : chain_.nodes()) write_node(*node);
    out_.integer(std::ssize(plan_.results));
    for (size_t i = 0; i < plan_.results.size(); ++i) {
      out_.integer(chain_.position(plan_.results[i].node().get()));
      out_.desc(plan_.outputs[i]);
    }
    return std::move(out_).finish();
  }

 private:
  void write_node(const Node& node) {
    switch (node.kind) {
      case NodeKind::input: return write_input(as_input(node));
      case NodeKind::constant:
        begin_operation(Record::constant, node);
        out_.dtype(node.dtype);
        out_.integers(node.shape);
        return out_.string(node.constants);
      case NodeKind::reshape: begin_operation(Record::reshape, node); return out_.integers(node.shape);
      case NodeKind::transpose: begin_operation(Record::transpose, node); return out_.integers(node.params);
      case NodeKind::remap: begin_operation(Record::remap, node); return write_maps(node);
      case NodeKind::concat: begin_operation(Record::concat, node); return out_.integer(node.params[0]);
      case NodeKind::cast: begin_operation(Record::cast, node); return out_.dtype(node.dtype);
    }
  }

  void write_input(const InputNode& input) {
    const fuse::Place place = plan_.input_places[inputs_written_++];
    const bool is_captured = place.space == fuse::Space::captured;
    out_.integer(static_cast<int>(is_captured ? Record::captured : Record::input));
    if (!is_captured) return out_.integer(place.index);

    if (input.device.is_cuda()) {
      fail("serialize", "the plan holds ", input.desc.to_string(), " on ", input.device.name(),
           "; make that an input of the plan");
    }
    // Only the elements: what lies between them is not the plan's to give away.
    const TensorDesc dense(input.dtype, input.shape);
    std::string elements(dense.byte_size(), '\0');
    copy(ConstView(plan_.captured_addresses[place.index], input.desc),
         View(static_cast<void*>(elements.data()), dense));
    out_.layout(input.layout);
    out_.dtype(input.dtype);
    out_.integers(input.shape);
    out_.string(elements);
  }

  void begin_operation(Record record, const Node& node) {
    out_.integer(static_cast<int>(record));
    out_.string(node.operation);
    out_.layout(node.layout);
    out_.integer(std::ssize(node.operands()));
    for (const auto& operand : node.operands()) out_.integer(chain_.position(operand.get()));
  }

  void write_maps(const Node& node) {
    int axes = 0;
    for_each_axis_map(node, [&](const AxisMap&) { ++axes; });
    out_.integer(axes);
    for_each_axis_map(node, [&](const AxisMap& map) {
      // An operation that outgrows the format must fail now, and not when the plan is needed again.
      format::check_runs(map.runs, node.operand->shape[map.axis], node.shape[map.axis]);
      out_.integer(map.axis);
      out_.integer(node.shape[map.axis]);
      out_.integer(std::ssize(map.runs));
      for (const AxisRun& run : map.runs) write_run(run, node);
    });
  }

  void write_run(const AxisRun& run, const Node& node) {
    out_.integer(run.to);
    out_.integer(run.copies);
    out_.integer(std::max<int64_t>(run.from, -1));
    if (run.from < 0)
      return out_.string(std::string_view(node.constants).substr(~run.from, node.dtype.size()));
    for (const int64_t value : {run.step, run.count, run.to_step, run.copy_step}) out_.integer(value);
  }

  const Plan::Impl& plan_;
  const Chain chain_;
  size_t inputs_written_ = 0;
  format::Writer out_;
};

}  // namespace

std::string serialize(const Plan& plan) { return PlanWriter(plan.impl()).write(); }

}  // namespace restride
