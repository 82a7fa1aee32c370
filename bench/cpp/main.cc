// For each case: an eager call, a run of its plan, compiling the plan, and a one-thread `memcpy` of as many
// bytes as the output has. Every result is checked; a wrong one makes the exit status 1.
#include <benchmark/benchmark.h>

#include <cstring>
#include <random>

#include "cases.h"

namespace restride::bench {
namespace {

bool any_wrong = false;

/// The input and output of a case, which are of bytes or floats.
class Buffers {
 public:
  explicit Buffers(const Case& subject)
      : case_(subject),
        output_desc_(subject.chain(Value(subject.input)).dense_desc()),
        input_(std::max(subject.input.byte_size(), output_desc_.byte_size())),  // `memcpy` reads that much
        output_(output_desc_.byte_size()) {
    std::memset(output_.data(), 0xff, output_.size());
    std::minstd_rand random;
    const DType dtype = subject.input.dtype();
    for (size_t at = 0; at < input_.size(); at += dtype.size()) {
      const auto byte = static_cast<uint8_t>(random() % 255);
      const auto number = static_cast<float>(random());
      std::memcpy(input_.data() + at, dtype == u8 ? static_cast<const void*>(&byte) : &number, dtype.size());
    }
  }

  ConstView input() const { return {input_.data(), case_.input}; }
  View output() const { return {output_.data(), output_desc_}; }

  bool output_is_right() const {
    const ConstView x = input(), y = output();
    for (int64_t i = 0; i < y.desc.byte_size() / y.desc.dtype().size(); ++i) {
      const int64_t source = case_.source(i);
      if (element(y, i) != (source < 0 ? 0 : element(x, source))) return false;
    }
    return true;
  }

 private:
  static float element(const ConstView& x, int64_t position) {
    if (x.desc.dtype() == u8) return static_cast<const uint8_t*>(x.data)[position];
    return static_cast<const float*>(x.data)[position];
  }

  const Case& case_;
  TensorDesc output_desc_;
  Buffer input_;
  Buffer output_;
};

void require(benchmark::State& state, bool is_right) {
  if (is_right) return;
  any_wrong = true;
  state.SkipWithError("wrong result");
}

/// Reports the bytes written.
template <class Move>
void time_move(benchmark::State& state, const View& output, Move move) {
  for ([[maybe_unused]] auto _ : state) {
    move();
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * output.desc.byte_size());
}

Plan plan_of(const Case& subject) {
  const Value x(subject.input);
  return {{x}, {subject.chain(x)}};
}

void eager(benchmark::State& state, const Case& subject, const Buffers& buffers) {
  const ConstView x = buffers.input();
  const View y = buffers.output();
  time_move(state, y, [&] { copy(subject.chain(x), y); });
  require(state, buffers.output_is_right());
}

void planned(benchmark::State& state, const Case& subject, const Buffers& buffers) {
  const Plan plan = plan_of(subject);
  const ConstView x = buffers.input();
  const View y = buffers.output();
  time_move(state, y, [&] { plan.run({x.data}, {y.data}); });
  require(state, buffers.output_is_right());
}

void compile(benchmark::State& state, const Case& subject, const Buffers& buffers) {
  Plan plan = plan_of(subject);
  for ([[maybe_unused]] auto _ : state) plan = plan_of(subject);
  plan.run_checked({buffers.input()}, {buffers.output()});
  require(state, buffers.output_is_right());
}

void plain_copy(benchmark::State& state, const Case& /*subject*/, const Buffers& buffers) {
  const ConstView x = buffers.input();
  const View y = buffers.output();
  time_move(state, y, [&] { std::memcpy(y.data, x.data, y.desc.byte_size()); });
  require(state, std::memcmp(y.data, x.data, y.desc.byte_size()) == 0);
}

void register_benchmarks() {
  for (const Case& subject : all_cases()) {
    for (const auto& way : {std::pair{"/eager", &eager},
                            {"/planned", &planned},
                            {"/compile", &compile},
                            {"/memcpy", &plain_copy}}) {
      const auto body = [=](benchmark::State& state) { way.second(state, subject, Buffers(subject)); };
      benchmark::RegisterBenchmark((subject.name + way.first).c_str(), body)->UseRealTime();
    }
  }
}

}  // namespace
}  // namespace restride::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("simd", std::string(restride::simd()));
  benchmark::AddCustomContext("threads", std::to_string(restride::num_threads()));
  restride::bench::register_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  return restride::bench::any_wrong ? 1 : 0;
}
