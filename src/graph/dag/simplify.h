// Rewrites that turn "the same data" into "the same operation", so that aliasing can see it.
#pragma once

#include <unordered_map>

#include "graph/dag/dag.h"

namespace restride::graph {

/// Adds operations to a dag. Equal ones become one, a slice that stays inside one operand of a concat becomes
/// a slice of that operand, and neighbouring slices in a concat grow together.
class Simplifier {
 public:
  explicit Simplifier(Dag& dag) : dag_(dag) {}

  /// Returns the operation that has the same value.
  int add(Op op);

 private:
  int add_window(int operand, Window window, const Op& like);
  int add_concat(Op op);
  int intern(Op op);
  bool narrow_to_operand(int& id, Window& window);

  Dag& dag_;
  HashedList<int> known_;
  std::unordered_map<int, std::vector<int64_t>> concat_ends_;
};

/// Where the operands of one concat appear in a row in another, as in DenseNet, the first takes their place.
void share_concats(Dag& dag);

/// Turns a reshape of a concat into a concat of reshapes where a transpose follows, as in a channel shuffle.
/// Each operand then has strides in the result, although the concat as a whole has none.
void reshape_before_concats(Dag& dag);

}  // namespace restride::graph
