// How a key spells the arguments that are not moved.
#include <bit>

#include "repeats/call_key.h"

namespace restride::python {
namespace {

/// Longer constants are lists of indices, which seldom come again, and which an eager call need not plan.
constexpr Py_ssize_t kMaxItems = 256;
/// In a fused call, restride's own functions record such a list, which takes far longer than spelling it.
constexpr Py_ssize_t kMaxRecordedItems = 1 << 17;
constexpr int kMaxDepth = 2;
/// These bound nested lists, whose lengths multiply. The inputs, which may be any number, bring their own
/// room.
constexpr Py_ssize_t kWordsPerItem = 4;
constexpr Py_ssize_t kWordsPerInput = 16;

/// Such a type is never freed, so its address names it.
bool is_static(PyTypeObject* type) { return !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE); }

/// As a date, NumPy reads these words from the clock, in any case.
bool names_the_present(PyObject* ascii) {
  const Py_ssize_t length = PyUnicode_GET_LENGTH(ascii);
  const auto* text = static_cast<const char*>(PyUnicode_DATA(ascii));
  return (length == 3 && PyOS_stricmp(text, "now") == 0) || (length == 5 && PyOS_stricmp(text, "today") == 0);
}

}  // namespace

Py_ssize_t CallKey::max_items() const {
  return recording_ && dialect_ == Dialect::restride ? kMaxRecordedItems : kMaxItems;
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
    add_address(object);
    return true;
  }
  if (depth <= kMaxDepth && is_list_or_tuple(object) && is_static(Py_TYPE(object))) {
    add(Tag::sequence, Py_SIZE(object));
    add_address(Py_TYPE(object));  // as an index, a list is no tuple
    if (Py_SIZE(object) > max_items()) return false;
    for (PyObject* item : items_of(object)) {
      if (!add_constant(item, depth + 1) ||
          std::ssize(words_) > kWordsPerItem * max_items() + kWordsPerInput * std::ssize(inputs_))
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
  if (PyType_Check(object) ? is_static(reinterpret_cast<PyTypeObject*>(object))
                           : kind_ && kind_->exchange && kind_->exchange->is_constant(object)) {
    add(Tag::singleton);
    add_address(object);
    return true;
  }
  if (PyArray_DescrCheck(object)) {
    const int64_t type = number_of(as_descr(object));
    add(Tag::dtype, type);
    return type >= 0;
  }
  if (PyArray_CheckExact(object)) {
    PyArrayObject* array = as_ndarray(object);
    if (PyArray_ISSTRING(array)) return false;  // it may name the present
    if (!add_array(object) || !PyArray_IS_C_CONTIGUOUS(array) || PyArray_SIZE(array) > max_items())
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
  add_address(Py_TYPE(object));
  add_bytes(&widest, sizeof widest);
  return true;
}

void CallKey::add_bytes(const void* bytes, size_t size) {
  const size_t at = words_.size();
  words_.resize(at + (size + 7) / 8);
  std::memcpy(words_.data() + at, bytes, size);
}

}  // namespace restride::python
