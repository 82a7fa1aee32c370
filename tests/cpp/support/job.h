#pragma once

#include "support/check.h"

namespace restride::test {

/// A chain with one dense input and one result, for tests that run its plan themselves.
struct Job {
  Twin x;
  Twin y;
  Plan plan = plan_of({y});

  Bytes fresh_output() const { return Bytes(y->array.bytes.size(), Image::kPoison); }
  void run(Bytes& output, const RunOptions& options = {}) const {
    plan.run({x->array.bytes.data()}, {output.data()}, options);
  }
  bool runs_right(const RunOptions& options = {}) const {
    Bytes output = fresh_output();
    run(output, options);
    return output == y->array.bytes;
  }
};

/// Large enough to be shared between threads.
inline Job large_job() {
  const Twin x = input(f32, {1000, 1100});
  return {x, pad(transpose(x, {1, 0}), {{1, 2}}, PadMode::edge)};
}

}  // namespace restride::test
