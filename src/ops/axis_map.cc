#include "ops/axis_map.h"

#include "tensor/shape.h"

namespace restride {

Remap::Remap(const char* operation, const Value& x)
    : node_(derive(x, NodeKind::remap, operation, x.shape())) {}

void Remap::begin_axis(int axis, int64_t extent) {
  node_->shape[axis] = extent;
  node_->params.push_back(axis);
  run_count_at_ = node_->params.size();
  node_->params.push_back(0);
}

void Remap::add(AxisRun run) {
  if (run.count == 0 || run.copies == 0) return;
  // A step that is never taken may be any number, and must not reach the compiler's arithmetic.
  if (run.count == 1) run.step = run.to_step = 1;
  if (run.copies == 1) run.copy_step = 1;
  const int64_t params[kRunParams] = {run.from,    run.step,   run.count,    run.to,
                                      run.to_step, run.copies, run.copy_step};
  node_->params.append(params);
  if (++node_->params[run_count_at_] > kMaxRunsOfAxis) {
    fail(node_->operation, "axis ", node_->params[run_count_at_ - 1], " would take more than ",
         kMaxRunsOfAxis, " evenly spaced stretches to describe, which is the limit for a plan");
  }
}

void Remap::add_constant(const Scalar& value, int64_t to, int64_t count) {
  std::string& constants = node_->constants;
  const size_t size = node_->dtype.size();
  size_t offset = constants.size();
  constants.resize(offset + size);
  value.encode(node_->dtype, &constants[offset], node_->operation);
  if (offset != 0 && constants.compare(offset - size, size, constants, offset) == 0) {
    constants.resize(offset);
    offset -= size;
  }
  add({.from = ~static_cast<int64_t>(offset), .to = to, .copies = count});
}

void Remap::select(int axis, int64_t from, int64_t step, int64_t count) {
  if (count == node_->shape[axis] && (step == 1 || count <= 1)) return;
  begin_axis(axis, count);
  add({.from = from, .step = step, .count = count});
}

Value Remap::finish() {
  if (node_->params.empty()) return Value(node_->operand);
  node_->size = checked_size(node_->operation, node_->shape, node_->dtype);
  return Value(std::move(node_));
}

Value window_along(const char* operation, const Value& x, int axis, int64_t from, int64_t step,
                   int64_t count) {
  Remap remap(operation, x);
  remap.select(axis, from, step, count);
  return remap.finish();
}

}  // namespace restride
