// What a call costs from C++ and from C. Each transposes a matrix of floats: with one element, the time is
// all overhead. A wrong result ends the process.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "restride/c_api.h"
#include "restride/restride.h"

namespace restride::bench {
namespace {

constexpr int64_t kAxes[] = {1, 0};

void require(bool is_right) {
  if (is_right) return;
  std::fputs("a call failed, or gave a wrong result\n", stderr);
  std::exit(1);
}

struct Matrices {
  explicit Matrices(const benchmark::State& state)
      : from{state.range(0), state.range(1)}, to{from[1], from[0]}, x(from[0] * from[1]), y(x.size()) {
    std::iota(x.begin(), x.end(), 1.0F);
  }

  template <class Call>
  void time(benchmark::State& state, Call call) const {
    for ([[maybe_unused]] auto _ : state) call();
    for (int64_t i = 0; i < std::ssize(y); ++i) require(y[i] == x[i % from[0] * from[1] + i / from[0]]);
  }

  Dims from;
  Dims to;
  std::vector<float> x;
  std::vector<float> y;
};

void cpp_planned(benchmark::State& state) {
  Matrices m(state);
  const Value x(TensorDesc(f32, m.from));
  const Plan plan({x}, {transpose(x)});
  m.time(state, [&] { plan.run({m.x.data()}, {m.y.data()}); });
}

void cpp_eager(benchmark::State& state) {
  Matrices m(state);
  m.time(state, [&] { copy(transpose(ConstView(m.x.data(), m.from)), View(m.y.data(), m.to)); });
}

void c_planned(benchmark::State& state) {
  Matrices m(state);
  const restride_desc desc{RESTRIDE_F32, 2, m.from.data(), nullptr, nullptr};
  restride_value *x = nullptr, *y = nullptr;
  restride_plan* plan = nullptr;
  require(restride_placeholder(&desc, &x) == RESTRIDE_OK && restride_transpose(x, kAxes, &y) == RESTRIDE_OK &&
          restride_plan_create(&x, 1, &y, nullptr, 1, &plan) == RESTRIDE_OK);
  const void* input = m.x.data();
  void* output = m.y.data();
  m.time(state, [&] { require(restride_plan_run(plan, &input, 1, &output, 1) == RESTRIDE_OK); });
  restride_plan_free(plan);
  restride_value_free(y);
  restride_value_free(x);
}

void c_eager(benchmark::State& state) {
  Matrices m(state);
  const restride_desc desc{RESTRIDE_F32, 2, m.from.data(), nullptr, nullptr};
  const restride_view out{m.y.data(), {RESTRIDE_F32, 2, m.to.data(), nullptr, nullptr}};
  m.time(state, [&] {
    restride_value *x = nullptr, *y = nullptr;
    require(restride_value_of(m.x.data(), &desc, &x) == RESTRIDE_OK &&
            restride_transpose(x, kAxes, &y) == RESTRIDE_OK && restride_copy(&y, &out, 1) == RESTRIDE_OK);
    restride_value_free(y);
    restride_value_free(x);
  });
}

BENCHMARK(cpp_planned)->Args({1, 1})->Args({8, 16});
BENCHMARK(c_planned)->Args({1, 1})->Args({8, 16});
BENCHMARK(cpp_eager)->Args({1, 1})->Args({8, 16});
BENCHMARK(c_eager)->Args({1, 1})->Args({8, 16});

}  // namespace
}  // namespace restride::bench
