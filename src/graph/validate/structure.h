// The validator's first half. Nothing in this folder uses the planner's code: it starts again from the graph
// as the caller built it and from the schedule as the caller sees it.
#pragma once

#include "graph/graph_impl.h"

namespace restride::graph {

/// Throws unless every index, port, bound, lifetime and count of the schedule is in order, and no two things
/// that are live together share memory. It touches no data, and takes time n log n.
void check_structure(const Graph::Impl& graph, const Schedule& schedule);

}  // namespace restride::graph
