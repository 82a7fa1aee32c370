#include "runtime/plan_impl.h"
#include "tensor/fail.h"

namespace restride {
namespace {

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
