// `restride.pack`.
#include "restride/pack.h"

#include "arguments/argument.h"
#include "graph/definitions.h"
#include "graph/long_work.h"

namespace restride::python {
namespace {

std::vector<PackBuffer> to_buffers(const Argument& rows) {
  std::vector<PackBuffer> buffers;
  for (const nb::handle row : rows.to_tuple()) {
    const std::string name = "buffer " + std::to_string(buffers.size());
    const Argument buffer(row, rows.operation(), name);
    const Dims fields = buffer.to_ints();
    if (fields.size() != 3 && fields.size() != 4)
      buffer.reject(ErrorKind::value, "(lower, upper, size) or (lower, upper, size, alignment)");
    buffers.push_back({fields[0], fields[1], fields[2], fields.size() == 4 ? fields[3] : 1});
  }
  return buffers;
}

nb::object pack_buffers(nb::handle rows, nb::handle capacity, nb::handle time_limit) {
  const std::vector<PackBuffer> buffers = to_buffers({rows, "pack", "buffers"});
  PackOptions options;
  if (!capacity.is_none()) options.capacity = Argument(capacity, "pack", "capacity").to_int();
  options.time_limit = to_double({time_limit, "pack", "time_limit"});

  std::vector<int64_t> offsets;
  {
    LongWork work;
    options.poll = work.poll();
    offsets = pack(buffers, options);
  }
  return list_of(offsets, [](int64_t offset) { return offset; });
}

}  // namespace

void define_pack(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def(
      "pack", pack_buffers, "buffers"_a.none(), "capacity"_a = nb::none(),
      "time_limit"_a.none() = PackOptions().time_limit,
      "An offset for each (lower, upper, size), so that buffers that are live together share no byte.\n\n"
      "Lifetimes are half-open, and a fourth item is an alignment. Raises ValueError if no packing within\n"
      "`capacity` is found in `time_limit` seconds.");
}

}  // namespace restride::python
