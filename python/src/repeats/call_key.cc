#include "repeats/call_key.h"

#include <bit>

#include "fusing/lazy.h"

namespace restride::python {
namespace {

/// Longer constants are lists of indices, which seldom come again.
constexpr Py_ssize_t kMaxItems = 256;
constexpr int kMaxDepth = 2;
/// Bounds nested lists, whose lengths multiply. The inputs, which may be any number, bring their own room.
constexpr Py_ssize_t kMaxWords = 4 * kMaxItems;
constexpr Py_ssize_t kWordsPerInput = 16;

bool is_exact_sequence(PyObject* object) { return PyTuple_CheckExact(object) || PyList_CheckExact(object); }

/// Such a type is never freed, so its address names it.
bool is_static(PyTypeObject* type) { return !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE); }

int64_t word_for(const void* address) { return reinterpret_cast<intptr_t>(address); }

/// As a date, NumPy reads these words from the clock, in any case.
bool names_the_present(PyObject* ascii) {
  const Py_ssize_t length = PyUnicode_GET_LENGTH(ascii);
  const auto* text = static_cast<const char*>(PyUnicode_DATA(ascii));
  return (length == 3 && PyOS_stricmp(text, "now") == 0) || (length == 5 && PyOS_stricmp(text, "today") == 0);
}

}  // namespace

int64_t number_of_qualified(PyArray_Descr* type) {
  if (!PyDataType_ISLEGACY(type) || PyDataType_METADATA(type) || PyDataType_HASFIELDS(type) ||
      PyDataType_HASSUBARRAY(type) || PyDataType_REFCHK(type))
    return -1;
  // A subclass of the scalar type, such as `np.record`, is part of the type.
  if (type->type_num == NPY_VOID && type->typeobj != &PyVoidArrType_Type) return -1;
  int64_t detail = PyDataType_ELSIZE(type);
  if (PyDataType_ISDATETIME(type)) {
    const auto& unit = reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(type))->meta;
    detail = int64_t{unit.num} << 6 | unit.base;
  }
  if (detail >> 40 != 0) return -1;
  return detail << 13 | (PyArray_ISNBO(type->byteorder) ? 0 : 1 << 12) | type->type_num;
}

CallKey::CallKey(const Operation& operation, Dialect dialect, const CallArguments& arguments) : CallKey() {
  words_.push_back(word_for(&operation));
  add(Tag::call, static_cast<int64_t>(dialect));
  is_complete_ =
      add_arguments(operation.signature, arguments) && (!recording_ || (addresses_.empty() && !out_));
}

CallKey::CallKey(Ints serials, nb::handle out) {
  add(Tag::sequence, std::ssize(serials));
  words_.append(serials);
  is_complete_ = std::ranges::count(serials, Lazy::kNoSerial) == 0 && (!out || add_out(out.ptr()));
}

bool CallKey::add_arguments(const Signature& signature, const CallArguments& arguments) {
  for (size_t i = 0; i < arguments.positional.size(); ++i) {
    PyObject* object = arguments.positional[i];
    const bool is_spelled = i == signature.input_index() ? add_inputs(object)
                            : i == signature.out_index() ? add_out(object)
                                                         : add_constant(object);
    if (!is_spelled) return false;
  }
  bool are_spelled = true;
  arguments.for_each_keyword([&](PyObject* name, PyObject* value) {
    add(Tag::keyword);
    are_spelled =
        are_spelled && add_text(name) && (text_of(name) == "out" ? add_out(value) : add_constant(value));
  });
  return are_spelled;
}

bool CallKey::add_inputs(PyObject* object) {
  if (PyArray_CheckExact(object) || Lazy::is_bare(object)) return add_input(object);
  if (!is_exact_sequence(object)) return is_array(object) ? add_input(object) : add_constant(object);
  const Py_ssize_t count = Py_SIZE(object);
  add(Tag::sequence, count);
  inputs_.reserve(count);
  // Another library's test of its array runs Python code, during which a list may change.
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (Py_SIZE(object) != count || !add_input(items_of(object)[i])) return false;
  }
  return true;
}

bool CallKey::add_input(PyObject* object) {
  inputs_.push_back(object);
  Py_INCREF(object);
  if (!Lazy::is_bare(object)) {
    addresses_.push_back(add_array(object));
    return addresses_.back() != nullptr;
  }
  const Lazy& lazy = Lazy::of(object);
  if (!recording_) recording_ = &lazy.recording();
  add(Tag::lazy, lazy.serial());
  return lazy.serial() != Lazy::kNoSerial && !lazy.is_proxy() && &lazy.recording() == recording_;
}

/// Returns the address, or null if the array cannot be spelled.
void* CallKey::add_array(PyObject* object) {
  if (PyArray_CheckExact(object)) return add_ndarray(object) ? PyArray_DATA(as_ndarray(object)) : nullptr;
  const Kind* kind = kind_of(object);
  DLTensor tensor;
  if (!kind || !describer_.describe(object, kind, tensor) ||
      tensor.device.device_type != nb::device::cpu::value)
    return nullptr;
  add(Tag::foreign_array);
  words_.push_back(word_for(kind));
  words_.push_back(std::bit_cast<uint32_t>(tensor.dtype));
  add_geometry(tensor.shape, tensor.strides, tensor.ndim);
  return address_of(tensor);
}

bool CallKey::add_ndarray(PyObject* object) {
  PyArrayObject* array = as_ndarray(object);
  const int64_t type = number_of(PyArray_DESCR(array));
  add(Tag::ndarray, type);
  add_geometry(PyArray_DIMS(array), PyArray_STRIDES(array), PyArray_NDIM(array));
  return type >= 0;
}

void CallKey::add_geometry(const int64_t* shape, const int64_t* strides, int rank) {
  words_.push_back(rank);
  words_.append({shape, static_cast<size_t>(rank)});
  words_.append({strides, static_cast<size_t>(rank)});
}

bool CallKey::add_out(PyObject* object) {
  if (object == Py_None) return add_constant(object);
  out_ = object;
  out_address_ = add_array(object);
  return out_address_ && (!PyArray_CheckExact(object) || PyArray_ISWRITEABLE(as_ndarray(object)));
}

bool CallKey::has_unchanged_lazy_inputs() const {
  return std::ranges::none_of(inputs_,
                              [](PyObject* input) { return Lazy::of(input).serial() == Lazy::kNoSerial; });
}

void* CallKey::open_out() const {
  if (!PyArray_CheckExact(out_.ptr())) kind_of(out_)->note_write(out_);
  return out_address_;
}

bool CallKey::add_constant(PyObject* object, int depth) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    add(Tag::integer);
    words_.push_back(PyLong_AsLongLongAndOverflow(object, &overflow));
    return overflow == 0;
  }
  if (object == Py_None || object == Py_Ellipsis || PyBool_Check(object)) {
    add(Tag::singleton);
    words_.push_back(word_for(object));
    return true;
  }
  if (depth <= kMaxDepth && is_exact_sequence(object)) {
    add(Tag::sequence, 2 * Py_SIZE(object) + PyList_CheckExact(object));  // as an index, they differ
    if (Py_SIZE(object) > kMaxItems) return false;
    for (PyObject* item : items_of(object)) {
      if (!add_constant(item, depth + 1) ||
          std::ssize(words_) > kMaxWords + kWordsPerInput * std::ssize(inputs_))
        return false;
    }
    return true;
  }
  if (depth <= kMaxDepth && PySlice_Check(object)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(object);
    add(Tag::slice);
    return add_constant(slice->start, depth + 1) && add_constant(slice->stop, depth + 1) &&
           add_constant(slice->step, depth + 1);
  }
  if (PyUnicode_Check(object)) return add_text(object) && !names_the_present(object);
  return add_rare_constant(object);
}

bool CallKey::add_text(PyObject* object) {
  if (!PyUnicode_CheckExact(object) || !PyUnicode_IS_COMPACT_ASCII(object)) return false;
  const Py_ssize_t length = PyUnicode_GET_LENGTH(object);
  if (length > kMaxItems) return false;
  add(Tag::text, length);
  add_bytes(PyUnicode_DATA(object), length);
  return true;
}

bool CallKey::add_rare_constant(PyObject* object) {
  if (PyFloat_CheckExact(object)) {
    add(Tag::real);
    words_.push_back(std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(object)));
    return true;
  }
  if (PyType_Check(object)) {
    add(Tag::scalar_type);
    words_.push_back(word_for(object));
    return is_static(reinterpret_cast<PyTypeObject*>(object));
  }
  if (PyArray_DescrCheck(object)) {
    const int64_t type = number_of(as_descr(object));
    add(Tag::dtype, type);
    return type >= 0;
  }
  if (PyArray_CheckExact(object)) {
    PyArrayObject* array = as_ndarray(object);
    if (PyArray_ISSTRING(array)) return false;  // it may name the present
    if (!add_ndarray(object) || !PyArray_IS_C_CONTIGUOUS(array) || PyArray_SIZE(array) > kMaxItems)
      return false;
    add_bytes(PyArray_DATA(array), PyArray_NBYTES(array));
    return true;
  }
  if (!is_static(Py_TYPE(object)) || !PyArray_IsScalar(object, Number) || PyArray_IsScalar(object, Timedelta))
    return false;
  npy_clongdouble widest;
  std::memset(&widest, 0, sizeof widest);
  PyArray_ScalarAsCtype(object, &widest);
  add(Tag::numpy_scalar);
  words_.push_back(word_for(Py_TYPE(object)));
  add_bytes(&widest, sizeof widest);
  return true;
}

void CallKey::add_bytes(const void* bytes, size_t size) {
  const size_t at = words_.size();
  words_.resize(at + (size + 7) / 8);
  std::memcpy(words_.data() + at, bytes, size);
}

}  // namespace restride::python
