// The kernels of a small engine, on float32 images of shape (channels, height, width). Each tells the planner
// what it can cope with, and none knows about concats, splits or padding.
#pragma once

#include "restride/graph.h"

namespace engine {

using restride::Graph;
using restride::Value;

/// Without padding. `weights` has shape (outputs, channels, size, size). Needs only its rows contiguous.
Value convolve(Graph& graph, const std::string& name, const Value& x, const Value& weights);
/// Takes any strides, and may run in place.
Value relu(Graph& graph, const std::string& name, const Value& x);
/// The mean of each channel. It states no requirement, so it gets a dense tensor.
Value average(Graph& graph, const std::string& name, const Value& x);

}  // namespace engine
