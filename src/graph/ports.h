// What a port's rules allow, and the strides that they ask for.
#pragma once

#include <memory>

#include "graph/containers.h"
#include "restride/schedule.h"

namespace restride::graph {

/// Where a tensor lies in its alias tree. Only the blocks of the descriptor's layout count.
struct Placement {
  TensorDesc desc;
  int64_t offset = 0;

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// Each distinct port once, at a fixed address. Even a large graph has few.
class PortSet {
 public:
  const Port& intern(const Port& port);

 private:
  HashedList<std::unique_ptr<const Port>> ports_;
};

/// Throw, as coming from `where`, if no tensor can meet the requirement.
void check_alignment(std::string_view where, int64_t alignment);
void check_port(std::string_view where, const Port& port, DType dtype, Ints shape);

/// The smallest tensor that the port accepts, or nothing if a fixed stride is too short.
std::optional<TensorDesc> tightest(const Port& port, DType dtype, Ints shape);

/// Why the port refuses a placement, in a tree whose base is as aligned as anyone needs.
std::optional<CopyReason> objection(const Port& port, const Placement& placement);

/// A port whose `tightest` is the best guess at strides that suit both. The layout is that of `added`.
Port combined(const Port& port, const Port& added, int rank);

/// An accepted descriptor as the kernel expects it: in the port's layout, with its axes of extent 1 by rule.
TensorDesc as_seen_by(const Port& port, const TensorDesc& desc);

/// A view in a layout, from strides in the order of `TensorDesc::strides()`.
TensorDesc with_strides(DType dtype, Ints shape, const Layout& layout, const Dims& strides);

}  // namespace restride::graph
