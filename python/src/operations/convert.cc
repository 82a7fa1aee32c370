// The same elements in new memory, in another type, or in another layout.
#include "operations/call.h"

namespace restride::python {
namespace {

template <char kDefaultOrder>
Results apply_copy(Call& call) {
  const auto [x, order] = call.arguments<2>();
  const std::string_view name = order.to_text(kDefaultOrder == 'K' ? "K" : "C");
  if (name != "K" && name != "C") order.reject(ErrorKind::value, "'K' or 'C', as results are row-major");
  Value input = call.input(x);
  if (name == "K") call.order().keep({input});
  return input;
}

Results apply_astype(Call& call) {
  const auto [x, dtype, copy, device] = call.arguments<4>();
  if (device.to_text("cpu") != "cpu") device.reject(ErrorKind::value, "'cpu'");
  const Value input = call.input(x);
  const ElementType type = dtype.to_type();
  if (!copy.to_bool(true) && type == call.type()) call.set_aliasing(Aliasing::view);
  call.order().keep({input});
  return call.cast(input, type);
}

Results apply_reorder(Call& call) {
  const auto [x, layout] = call.arguments<2>();
  return reorder(call.input(x), Layout(layout.to_text()));
}

}  // namespace

constinit const Operation kCopy{"copy(a, order='K', subok=False, *, out=None)",
                                "A dense copy of any strided view.", Aliasing::copy, apply_copy<'K'>};
constinit const Operation kCopyMethod{"copy(a, order='C')", nullptr, Aliasing::copy, apply_copy<'C'>};
constinit const Operation kAsType{
    "astype(x, dtype, /, *, copy=True, device=None, out=None)",
    "Casts floats, and integers of up to 32 bits, to float16, bfloat16, float32 or float64.", Aliasing::copy,
    apply_astype};
constinit const Operation kReorder{
    "reorder(x, layout, *, out=None)",
    "The same tensor in another layout: a Tensor, or an array if the layout is row-major.", Aliasing::copy,
    apply_reorder};

}  // namespace restride::python
