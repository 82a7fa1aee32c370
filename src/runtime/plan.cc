#include "restride/plan.h"

#include "runtime/plan_impl.h"
#include "tensor/fail.h"

namespace restride {
namespace {

void check_count(const char* role, size_t given, size_t planned) {
  if (given != planned) fail("plan", "got ", given, ' ', role, "s, but was made for ", planned);
}

template <class Void>
SmallVector<Void*, 64> checked_addresses(const char* role, Span<BasicView<Void>> views,
                                         const std::vector<TensorDesc>& planned, Device device) {
  check_count(role, views.size(), planned.size());
  SmallVector<Void*, 64> addresses;
  for (size_t i = 0; i < views.size(); ++i) {
    const TensorDesc& given = views[i].desc;
    if (given != planned[i]) {
      fail(given.dtype() == planned[i].dtype() ? ErrorKind::value : ErrorKind::type, "plan", role, ' ', i,
           " is ", given.to_string(), ", but the plan was made for ", planned[i].to_string());
    }
    if (views[i].device != device)
      fail("plan", role, ' ', i, " is on ", views[i].device.name(), ", but the plan was made for ",
           device.name());
    addresses.push_back(views[i].data);
  }
  return addresses;
}

// The first few items, and how many more there are.
template <class Describe>
std::string listed(size_t count, const char* separator, Describe describe) {
  constexpr size_t kShown = 8;
  std::string list;
  for (size_t i = 0; i < std::min(count, kShown); ++i) list += text(i == 0 ? "" : separator, describe(i));
  return count > kShown ? text(list, separator, "and ", count - kShown, " more") : list;
}

std::string tensor_line(const char* label, const std::vector<TensorDesc>& descs) {
  if (descs.empty()) return "";
  return text("\n  ", label, listed(descs.size(), ", ", [&](size_t i) { return descs[i].to_string(); }));
}

std::string operation_line(const std::vector<Value>& results) {
  std::vector<std::string_view> names;
  const Chain chain(results);
  for (const Node* node : chain.nodes()) {
    if (node->kind != NodeKind::input && (names.empty() || names.back() != node->operation))
      names.emplace_back(node->operation);
  }
  if (names.empty()) names.emplace_back("copy");
  return "\n  does:   " + listed(names.size(), ", ", [&](size_t i) { return names[i]; });
}

}  // namespace

Plan::Plan(Span<Value> inputs, Span<Value> results, Span<TensorDesc> outputs, std::optional<Device> device) {
  SmallVector<const Node*, 16> parameters;
  for (const Value& input : inputs) parameters.push_back(input.node().get());
  impl_ = std::make_shared<Impl>(Chain(results), parameters, results, outputs, device);
}

void Plan::run(Span<const void*> inputs, Span<void*> outputs, const RunOptions& options) const {
  check_count("input", inputs.size(), impl_->inputs.size());
  check_count("output", outputs.size(), impl_->outputs.size());
  impl_->run(inputs.data(), outputs.data(), options);
}

void Plan::run_checked(Span<ConstView> inputs, Span<View> outputs, const RunOptions& options) const {
  const auto input_addresses = checked_addresses("input", inputs, impl_->inputs, impl_->device);
  const auto output_addresses = checked_addresses("output", outputs, impl_->outputs, impl_->device);
  impl_->run(input_addresses.data(), output_addresses.data(), options);
}

const std::vector<TensorDesc>& Plan::inputs() const { return impl_->inputs; }
const std::vector<TensorDesc>& Plan::outputs() const { return impl_->outputs; }
Device Plan::device() const { return impl_->device; }
int Plan::passes() const {
  return static_cast<int>(impl_->on_gpu ? impl_->on_gpu->passes().size() : impl_->passes.size());
}
int64_t Plan::workspace_size() const { return impl_->workspace_size; }

std::string Plan::explain() const {
  const Impl& plan = *impl_;
  std::string lines =
      text(counted(passes(), "pass", "passes"), " on ", plan.on_gpu ? plan.device.name() : plan.simd);
  lines += tensor_line("reads:  ", plan.inputs) + tensor_line("holds:  ", plan.captured);
  lines += operation_line(plan.results) + tensor_line("writes: ", plan.outputs);
  lines += "\n  " + listed(passes(), "\n  ", [&](size_t i) {
             return text("pass ", i + 1, ": ",
                         plan.on_gpu ? plan.on_gpu->passes()[i].description : plan.passes[i].describe());
           });
  if (plan.cuts.empty()) return lines;
  return lines + "\n  " + listed(plan.cuts.size(), "\n  ", [&](size_t i) {
           const fuse::Cut& cut = plan.cuts[i];
           return text("cut before ", cut.next_operation, ", which would take too many pieces: pass ",
                       cut.pass + 1, " stores ", cut.desc.to_string());
         });
}

}  // namespace restride
