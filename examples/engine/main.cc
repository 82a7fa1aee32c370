// Plans a small network with pads, splits and concats, prints what still moves, and checks the result
// against a run in which every operation copies.
#include <cmath>
#include <deque>
#include <iostream>

#include "layers.h"

namespace rs = restride;

namespace {

constexpr int64_t kSide = 32;
constexpr int64_t kClasses = 10;

std::vector<float> made_up(int64_t count, float scale) {
  std::vector<float> numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = scale * std::sin(static_cast<float>(i * i % 1009));
  return numbers;
}

class Network {
 public:
  Network() {
    // The image arrives with interleaved channels, as a decoder leaves it.
    const rs::Value image = graph.input("image", {rs::f32, {kSide, kSide, 3}});
    const rs::Value stem = layer("stem", rs::transpose(image, {2, 0, 1}), 16, 3);

    // Half of the channels skip two layers, and all that was computed is joined.
    std::vector<rs::Value> features = rs::split(stem, 2);
    features.push_back(layer("inner1", features.back(), 8, 3));
    features.push_back(layer("inner2", features.back(), 8, 3));
    const rs::Value mixed = layer("mix", graph.label(rs::concatenate(features), "join"), 16, 1);

    const rs::Value left = engine::average(graph, "left", layer("narrow", mixed, kClasses / 2, 1));
    const rs::Value right = engine::average(graph, "right", layer("wide", mixed, kClasses / 2, 3));
    graph.output("scores", rs::concatenate({left, right}));
  }

  rs::Graph graph;

 private:
  rs::Value layer(const std::string& name, const rs::Value& x, int64_t outputs, int64_t size) {
    const int64_t channels = x.shape()[0];
    const float* data = weights_.emplace_back(made_up(outputs * channels * size * size, 0.3F)).data();
    const rs::Value weights = graph.constant(name + ".weights", {data, {outputs, channels, size, size}});
    const rs::PadWidth margin{size / 2, size / 2};
    const rs::Value padded = graph.label(rs::pad(x, {{0, 0}, margin, margin}), name + ".pad");
    return engine::relu(graph, name + ".relu", engine::convolve(graph, name, padded, weights));
  }

  std::deque<std::vector<float>> weights_;
};

std::vector<float> scores_of(const rs::Schedule& schedule) {
  const std::vector<float> image = made_up(kSide * kSide * 3, 1);
  std::vector<float> scores(kClasses);
  rs::Runner(schedule).run({image.data()}, {scores.data()});
  return scores;
}

void report(const char* title, const rs::Schedule& schedule) {
  std::cout << title << ": " << schedule.copied_bytes << " bytes moved, an arena of " << schedule.arena_bytes
            << " bytes\n";
}

}  // namespace

int main() {
  const Network network;
  const rs::Schedule oracle = network.graph.plan({.always_copy = true});
  const rs::Schedule planned = network.graph.plan();
  rs::validate(network.graph, planned);

  report("always copying", oracle);
  report("planned", planned);
  for (const rs::Schedule::Copy& copy : planned.copies) {
    std::cout << "  " << copy.origin << ": " << copy.bytes << " bytes" << (copy.once ? ", once: " : ": ")
              << copy.explanation << '\n';
  }

  const bool agree = scores_of(planned) == scores_of(oracle);
  std::cout << (agree ? "the scores agree bit for bit\n" : "the scores differ\n");
  return agree ? 0 : 1;
}
