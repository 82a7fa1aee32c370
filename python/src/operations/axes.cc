// Rearranging axes.
#include "operations/call.h"
#include "restride/rearrange.h"

namespace restride::python {
namespace {

Results apply_transpose(Call& call) {
  const auto [x, axes] = call.arguments<2>();
  return axes.given() ? transpose(call.input(x), axes.to_ints()) : transpose(call.input(x));
}

Results apply_matrix_transpose(Call& call) { return swapaxes(call.input(call.arguments<1>()[0]), -1, -2); }

Results apply_swapaxes(Call& call) {
  const auto [x, axis1, axis2] = call.arguments<3>();
  return swapaxes(call.input(x), axis1.to_int(), axis2.to_int());
}

Results apply_moveaxis(Call& call) {
  const auto [x, source, destination] = call.arguments<3>();
  return moveaxis(call.input(x), source.to_ints(), destination.to_ints());
}

Results apply_rot90(Call& call) {
  const auto [x, turns, axis_pair] = call.arguments<3>();
  const Dims axes = axis_pair.object() ? axis_pair.to_ints() : Dims{0, 1};
  if (axes.size() != 2) axis_pair.reject(ErrorKind::value, "two axes");
  return rot90(call.input(x), turns.to_int(1), axes[0], axes[1]);
}

Value reshape_in_order(const Call& call, const Value& x, Dims shape, const Argument& order) {
  const std::string_view name = order.to_text("C");
  if (name == "C") return reshape(x, shape);
  // Whether NumPy makes a view is judged by the row-major order only.
  if (name != "F" || call.is_numpy()) order.reject(ErrorKind::value, call.is_numpy() ? "'C'" : "'C' or 'F'");
  shape = reshape(x, shape).shape();  // an error should show the shapes as they were given
  std::ranges::reverse(shape);
  return transpose(reshape(transpose(x), shape));
}

Results apply_reshape(Call& call) {
  const auto [x, shape, order, copy] = call.arguments<4>();
  if (!copy.to_bool(true)) copy.reject(ErrorKind::value, "True or None, as the result is always a copy");
  if (copy.given()) call.set_aliasing(Aliasing::copy);
  return reshape_in_order(call, call.input(x), shape.to_ints(), order);
}

Results apply_ravel(Call& call) {
  const auto [x, order] = call.arguments<2>();
  call.order().set_view_strides({});  // unlike reshape, it copies whatever is not row-major
  return reshape_in_order(call, call.input(x), {-1}, order);
}

Results apply_squeeze(Call& call) {
  const auto [x, axis] = call.arguments<2>();
  return axis.given() ? squeeze(call.input(x), axis.to_ints()) : squeeze(call.input(x));
}

Results apply_expand_dims(Call& call) {
  const auto [x, axis] = call.arguments<2>();
  return expand_dims(call.input(x), axis.to_ints());
}

template <Value (*kExchange)(const Value&, int64_t, DepthOrder)>
Results apply_depth_exchange(Call& call) {
  const auto [x, block, mode] = call.arguments<3>();
  const std::string_view order = mode.to_text("DCR");
  if (order != "DCR" && order != "CRD") mode.reject(ErrorKind::value, "'DCR' or 'CRD'");
  const Value input = call.input(x);
  call.order().keep_channels_last();
  return kExchange(input, block.to_int(), order == "DCR" ? DepthOrder::dcr : DepthOrder::crd);
}

Results apply_rearrange(Call& call) {
  const auto [x, pattern] = call.arguments<2>();
  SmallVector<AxisSize, 8> sizes;
  call.for_each_free_keyword([&](const Argument& size) { sizes.push_back({size.name(), size.to_int()}); });
  const Value input = is_list_or_tuple(x.object())
                          ? on_behalf_of(call.name(), [&, &list = x] { return stack(call.inputs(list)); })
                          : call.input(x);
  return rearrange(input, pattern.to_text(), sizes);
}

}  // namespace

constinit const Operation kTranspose{"transpose(a, axes=None, *, out=None)",
                                     "Puts the axes in the given order, or reverses them.", Aliasing::view,
                                     apply_transpose};
constinit const Operation kMatrixTranspose{"matrix_transpose(x, /)", nullptr, Aliasing::view,
                                           apply_matrix_transpose};
constinit const Operation kSwapAxes{"swapaxes(a, axis1, axis2)", nullptr, Aliasing::view, apply_swapaxes};
constinit const Operation kMoveAxis{"moveaxis(a, source, destination)", nullptr, Aliasing::view,
                                    apply_moveaxis};
constinit const Operation kRot90{"rot90(m, k=1, axes=None)", nullptr, Aliasing::view, apply_rot90};
constinit const Operation kReshape{"reshape(a, /, shape, order='C', *, copy=None, out=None)",
                                   "The same elements in another shape, of which one extent may be -1.",
                                   Aliasing::view_if_possible, apply_reshape};
constinit const Operation kRavel{"ravel(a, order='C')", nullptr, Aliasing::view_if_possible, apply_ravel};
constinit const Operation kFlatten{"flatten(a, order='C')", nullptr, Aliasing::copy, apply_ravel};
constinit const Operation kSqueeze{"squeeze(a, axis=None, *, out=None)",
                                   "Drops the given axes of extent 1, or all of them.", Aliasing::view,
                                   apply_squeeze};
constinit const Operation kExpandDims{"expand_dims(a, axis, *, out=None)", "Inserts axes of extent 1.",
                                      Aliasing::view, apply_expand_dims};
constinit const Operation kDepthToSpace{"depth_to_space(x, block, mode='DCR', *, out=None)",
                                        "Moves channels of an NCHW tensor into square blocks of pixels.",
                                        Aliasing::copy, apply_depth_exchange<depth_to_space>};
constinit const Operation kSpaceToDepth{"space_to_depth(x, block, mode='DCR', *, out=None)",
                                        "Moves square blocks of pixels of an NCHW tensor into channels.",
                                        Aliasing::copy, apply_depth_exchange<space_to_depth>};
constinit const Operation kRearrange{
    "rearrange(tensor, pattern, *, out=None, **axes_lengths)",
    "Splits, reorders, merges and repeats axes by a pattern of einops. A list of arrays is stacked first.",
    Aliasing::copy, apply_rearrange};

}  // namespace restride::python
