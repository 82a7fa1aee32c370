#include "stress/calls.h"

#include "restride/c_api.h"
#include "restride/cached_plan.h"
#include "restride/chunks.h"
#include "restride/gather.h"
#include "restride/graph.h"
#include "restride/serialize.h"
#include "support/job.h"

namespace restride::test {
namespace {

constexpr int64_t kColumns = 300;

bool gives(const Value& value, const Twin& expected) {
  const Buffer output(expected->array.bytes.size());
  copy(value, View(output.data(), TensorDesc(value.dtype(), value.shape())));
  return std::memcmp(output.data(), expected->array.bytes.data(), output.size()) == 0;
}

Value framed(const Value& x) { return pad(rearrange(x, "h w -> w h"), {{1, 2}}, PadMode::reflect); }

bool flips_in_place(const Job& flipping) {
  Bytes bytes = flipping.x->array.bytes;
  flipping.plan.run({bytes.data()}, {bytes.data()});
  return bytes == flipping.y->array.bytes;
}

bool flips_by_gathering(const Job& flipping) {
  Shape rows(flipping.x->array.shape[0]);
  std::iota(rows.rbegin(), rows.rend(), 0);
  Bytes output = flipping.fresh_output();
  gather(flipping.x->value, rows, 0, View(static_cast<void*>(output.data()), flipping.y->value.dense_desc()));
  return output == flipping.y->array.bytes;
}

/// Another thread may take the plan from the cache at any moment.
bool repeats_a_cached_plan(const Job& job) {
  if (!gives(job.y->value, job.y)) return false;
  Bytes output = job.fresh_output();
  const View out(static_cast<void*>(output.data()), job.y->value.dense_desc());
  const std::optional<CachedPlan> plan = CachedPlan::find({job.x->value}, {job.y->value}, {out});
  const void* const input = job.x->array.bytes.data();
  const bool has_run = plan && plan->run(&input, &out.data);
  return output == (has_run ? job.y->array.bytes : job.fresh_output());
}

bool assembles_from_chunks(const Job& job, const ChunkedResult& chunked, int64_t chunk_rows) {
  const Window whole{{0, 0}, job.y->value.shape()};
  std::vector<Value> parts;
  for (const ChunkPart& part : chunked.parts_read(whole)) {
    const Dims offsets = {part.chunk[0] * chunk_rows + part.window.offsets[0], part.window.offsets[1]};
    parts.push_back(slice(job.x->value, offsets, part.window.sizes));
  }
  return gives(chunked.assemble(whole, parts), job.y);
}

/// The job's moves, behind kernels that pass the halves of its input on.
Schedule schedule_of(const Job& job) {
  Graph graph;
  std::vector<Value> halves = array_split(graph.input("x", job.x->value.dense_desc()), 2, 1);
  for (Value& half : halves) {
    const auto pass_on = [](const KernelCall& call) { copy(call.inputs[0], call.outputs[0]); };
    half = graph.kernel({"pass on", {half}, {{half.dtype(), half.shape()}}, pass_on})[0];
  }
  graph.output("y", framed(concatenate(halves, 1)));
  return graph.plan();
}

bool runs_right(const Job& job, const Schedule& schedule) {
  Bytes output = job.fresh_output();
  Runner(schedule).run({job.x->array.bytes.data()}, {output.data()});
  return output == job.y->array.bytes;
}

bool flips_through_c(const Job& flipping) {
  Bytes output = flipping.fresh_output();
  const restride_view out{output.data(), {RESTRIDE_F32, 2, flipping.x->array.shape.data(), nullptr, nullptr}};
  restride_value *x = nullptr, *y = nullptr;
  restride_status status = restride_value_of(flipping.x->array.bytes.data(), &out.desc, &x);
  if (status == RESTRIDE_OK) status = restride_flip(x, 0, &y);
  if (status == RESTRIDE_OK) status = restride_copy(&y, &out, 1);
  restride_value_free(x);
  restride_value_free(y);
  if (status == RESTRIDE_ERROR_MEMORY) throw std::bad_alloc();
  return status == RESTRIDE_OK && output == flipping.y->array.bytes;
}

bool refuses_a_bad_axis(const Value& x) {
  try {
    flip(x, {7});
  } catch (const Error& error) {
    return std::string_view(error.what()).ends_with("axis 7 is out of bounds for a tensor of rank 2");
  }
  return false;
}

}  // namespace

std::vector<Call> every_kind_of_call(int64_t rows) {
  const Twin x = input(f32, {rows, kColumns});
  const auto job = std::make_shared<const Job>(Job{x, pad(transpose(x, {1, 0}), {{1, 2}}, PadMode::reflect)});
  const auto flipping = std::make_shared<const Job>(Job{x, flip(x, {0})});
  const auto schedule = std::make_shared<const Schedule>(schedule_of(*job));
  const Chunking chunks = {{rows / 2, rows - rows / 2}, {kColumns}};
  const ChunkedResult chunked(job->y->value, {x->value}, {chunks});
  return {
      {"eager", [=] { return gives(framed(x->value), job->y); }},
      {"cached plan", [=] { return repeats_a_cached_plan(*job); }},
      {"gather", [=] { return flips_by_gathering(*flipping); }},
      {"shared plan", [=] { return job->runs_right(); }},
      {"new plan", [=] { return Job{x, job->y, Plan({x->value}, {framed(x->value)})}.runs_right(); }},
      {"stored plan", [=] { return Job{x, job->y, deserialize(serialize(job->plan))}.runs_right(); }},
      {"in place", [=] { return flips_in_place(*flipping); }},
      {"chunks", [=] { return assembles_from_chunks(*job, chunked, rows / 2); }},
      {"shared schedule", [=] { return runs_right(*job, *schedule); }},
      {"new schedule", [=] { return runs_right(*job, schedule_of(*job)); }},
      {"C", [=] { return flips_through_c(*flipping); }},
      {"bad input", [=] { return refuses_a_bad_axis(x->value); }},
  };
}

}  // namespace restride::test
