#include "c/tensors.h"

namespace restride::c {
namespace {

// The header's numbers are fixed for good; those of `TypeCode` are not.
constexpr std::pair<restride_dtype, TypeCode> kTypes[] = {
    {RESTRIDE_BOOL, TypeCode::boolean}, {RESTRIDE_I8, TypeCode::i8},     {RESTRIDE_I16, TypeCode::i16},
    {RESTRIDE_I32, TypeCode::i32},      {RESTRIDE_I64, TypeCode::i64},   {RESTRIDE_U8, TypeCode::u8},
    {RESTRIDE_U16, TypeCode::u16},      {RESTRIDE_U32, TypeCode::u32},   {RESTRIDE_U64, TypeCode::u64},
    {RESTRIDE_F16, TypeCode::f16},      {RESTRIDE_BF16, TypeCode::bf16}, {RESTRIDE_F32, TypeCode::f32},
    {RESTRIDE_F64, TypeCode::f64},      {RESTRIDE_C64, TypeCode::c64},   {RESTRIDE_C128, TypeCode::c128}};

}  // namespace

DType to_dtype(restride_dtype dtype) {
  if (dtype < 0) return DType::opaque(-int64_t{dtype});
  for (const auto& [number, code] : kTypes) {
    if (number == dtype) return code;
  }
  fail(ErrorKind::type, "dtype", dtype, " is not a type");
}

restride_dtype from_dtype(DType dtype) {
  for (const auto& [number, code] : kTypes) {
    if (code == dtype.code()) return number;
  }
  return RESTRIDE_OPAQUE(dtype.size());
}

Layout to_layout(const char* name) { return name == nullptr ? Layout() : Layout(name); }

Ints to_shape(const int64_t* extents, int rank) {
  if (rank < 0 || rank > kMaxRank) fail("shape", "rank ", rank, " is not between 0 and ", kMaxRank);
  return list_of(extents, rank, "shape");
}

TensorDesc to_desc(const restride_desc& desc) {
  TensorDesc dense(to_dtype(desc.dtype), to_shape(desc.shape, desc.rank), to_layout(desc.layout));
  if (desc.strides == nullptr) return dense;
  return TensorDesc::strided(dense.dtype(), dense.shape(), dense.layout(),
                             list_of(desc.strides, dense.strides().size(), "strides"));
}

std::vector<Value> to_values(restride_value* const* handles, size_t count, const char* name) {
  std::vector<Value> values;
  for (const restride_value* handle : list_of(handles, count, name)) {
    if (handle == nullptr) fail(name, "entry ", values.size(), " is NULL");
    values.push_back(handle->value);
  }
  return values;
}

void give_all(const std::vector<Value>& values, restride_value** results) {
  std::vector<std::unique_ptr<restride_value>> handles(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    handles[i] = std::make_unique<restride_value>(restride_value{values[i]});
  for (auto& handle : handles) *results++ = handle.release();
}

}  // namespace restride::c

namespace c = restride::c;

restride_status restride_value_of(const void* data, const restride_desc* desc, restride_value** result) {
  return c::give(__func__, result,
                 [&] { return restride::Value(c::to_view(data, c::required(desc, "desc"), "data")); });
}

restride_status restride_placeholder(const restride_desc* desc, restride_value** result) {
  return c::give(__func__, result, [&] { return restride::Value(c::to_desc(c::required(desc, "desc"))); });
}

restride_status restride_value_desc(const restride_value* x, restride_desc* desc) {
  return c::guarded(__func__, [&] {
    const auto& [value, layout] = c::required(x, "x");
    c::required(desc, "desc") = {c::from_dtype(value.dtype()), value.rank(), value.shape().data(), nullptr,
                                 layout.empty() ? nullptr : layout.c_str()};
  });
}

void restride_value_free(restride_value* x) { delete x; }
