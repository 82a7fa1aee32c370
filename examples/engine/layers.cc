#include "layers.h"

#include <algorithm>
#include <numeric>

namespace engine {
namespace {

using restride::f32;
using restride::KernelCall;
using restride::Port;

template <class Void>
auto* element(const restride::BasicView<Void>& image, int64_t channel, int64_t y, int64_t x) {
  using Float = std::conditional_t<std::is_const_v<Void>, const float, float>;
  const restride::Dims& strides = image.desc.strides();
  return static_cast<Float*>(image.data) +
         (channel * strides[0] + y * strides[1] + x * strides[2]) / f32.size();
}

void run_convolve(const KernelCall& call) {
  const restride::Dims& shape = call.outputs[0].desc.shape();
  const int64_t channels = call.inputs[1].desc.shape()[1];
  const int64_t size = call.inputs[1].desc.shape()[2];
  for (int64_t output = 0; output < shape[0]; ++output) {
    for (int64_t y = 0; y < shape[1]; ++y) {
      float* sums = element(call.outputs[0], output, y, 0);
      std::fill_n(sums, shape[2], 0.0F);
      const float* weights = element(call.inputs[1], output, 0, 0);
      for (int64_t tap = 0; tap < channels * size * size; ++tap) {
        const float* row = element(call.inputs[0], tap / (size * size), y + tap / size % size, tap % size);
        for (int64_t x = 0; x < shape[2]; ++x) sums[x] += weights[tap] * row[x];
      }
    }
  }
}

void run_relu(const KernelCall& call) {
  const restride::Dims& shape = call.outputs[0].desc.shape();
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    for (int64_t y = 0; y < shape[1]; ++y) {
      for (int64_t x = 0; x < shape[2]; ++x)
        *element(call.outputs[0], channel, y, x) = std::max(*element(call.inputs[0], channel, y, x), 0.0F);
    }
  }
}

void run_average(const KernelCall& call) {
  const int64_t channels = call.outputs[0].desc.size();
  const int64_t area = call.inputs[0].desc.size() / channels;
  const auto* plane = static_cast<const float*>(call.inputs[0].data);
  auto* means = static_cast<float*>(call.outputs[0].data);
  for (int64_t channel = 0; channel < channels; ++channel, plane += area)
    means[channel] = std::accumulate(plane, plane + area, 0.0F) / static_cast<float>(area);
}

}  // namespace

Value convolve(Graph& graph, const std::string& name, const Value& x, const Value& weights) {
  const int64_t lost = weights.shape()[2] - 1;
  const restride::Dims shape{weights.shape()[0], x.shape()[1] - lost, x.shape()[2] - lost};
  return graph.kernel({name, {{x, Port::inner()}, weights}, {{f32, shape, Port::inner()}}, run_convolve})[0];
}

Value relu(Graph& graph, const std::string& name, const Value& x) {
  const restride::KernelOutput result{.dtype = f32, .shape = x.shape(), .port = Port::any(), .in_place = 0};
  return graph.kernel({name, {{x, Port::any()}}, {result}, run_relu})[0];
}

Value average(Graph& graph, const std::string& name, const Value& x) {
  return graph.kernel({name, {x}, {{f32, {x.shape()[0]}}}, run_average})[0];
}

}  // namespace engine
