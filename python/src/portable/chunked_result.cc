// What restride/_dask.py needs: one result of a plan, a window at a time.
#include <nanobind/stl/vector.h>

#include "arguments/nest.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/frozen_plan.h"
#include "portable/portable.h"
#include "restride/chunks.h"

namespace restride::python {
namespace {

using Extents = std::vector<int64_t>;

// The scheduler has a task on every core already.
class CallingThread final : public Executor {
 public:
  int concurrency() const override { return 1; }
  void run(int count, Task task, void* context) override {
    for (int i = 0; i < count; ++i) task(context, i);
  }
};

class ChunkedPlan {
 public:
  ChunkedPlan(nb::handle plan, size_t index, const std::vector<Chunking>& chunkings)
      : arguments_(nb::make_tuple(plan, index, chunkings)),
        result_(to_frozen_plan(plan).results().at(index)),
        chunked_(result_.value, to_frozen_plan(plan).placeholders(), chunkings) {}

  const nb::tuple& arguments() const { return arguments_; }
  Chunking suggest_chunks(int64_t max_bytes) const { return chunked_.suggest_chunking(max_bytes); }

  nb::list parts_read(const Extents& offsets, const Extents& sizes) const {
    nb::list parts;
    for (const ChunkPart& part : chunked_.parts_read({Dims(offsets), Dims(sizes)})) {
      parts.append(nb::make_tuple(part.input, to_python(part.chunk), to_python(part.window.offsets),
                                  to_python(part.window.sizes)));
    }
    return parts;
  }

  nb::object run(const Extents& offsets, const Extents& sizes, const nb::list& parts) const {
    std::vector<Value> inputs;
    std::vector<nb::object> owners;
    SmallVector<const void*, 16> addresses;
    for (const nb::handle part : parts) {
      Array array = import_memory(part, Access::read, "fuse", "a chunk");
      if (array.view.device.is_cuda())
        fail(ErrorKind::type, "fuse",
             {"a chunk is on ", array.view.device.name(), ", but Dask arrays are fused only on the CPU"});
      inputs.emplace_back(array.view.desc);
      addresses.push_back(array.view.data);
      owners.push_back(std::move(array.owner));
    }
    const Value value = chunked_.assemble({Dims(offsets), Dims(sizes)}, inputs);
    const Destination destination(TensorDesc(value.dtype(), value.shape()), result_.type, numpy_kind());
    {
      const GilRelease release(destination.view().desc.byte_size());
      CallingThread executor;
      Plan(inputs, {value}, {destination.view().desc}).run(addresses, {destination.view().data}, {&executor});
    }
    return destination.finish();
  }

 private:
  nb::tuple arguments_;
  Operand result_;
  ChunkedResult chunked_;
};

}  // namespace

void define_chunked_result(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<ChunkedPlan>(module, "ChunkedPlan", nb::is_final())
      .def(nb::init<nb::handle, size_t, const std::vector<Chunking>&>(), "plan"_a, "index"_a, "chunks"_a)
      .def("suggest_chunks", &ChunkedPlan::suggest_chunks, "max_bytes"_a)
      .def("parts_read", &ChunkedPlan::parts_read, "offsets"_a, "sizes"_a)
      .def("run", &ChunkedPlan::run, "offsets"_a, "sizes"_a, "parts"_a)
      .def("__reduce__", [](nb::handle_t<ChunkedPlan> self) {
        return nb::make_tuple(self.type(), nb::cast<const ChunkedPlan&>(self).arguments());
      });
  module.def(
      "map_leaves",
      [](nb::handle function, nb::handle nest) {
        return map_nest(nest, [&](nb::handle leaf) { return function(leaf); });
      },
      "function"_a, "nest"_a);
}

}  // namespace restride::python
