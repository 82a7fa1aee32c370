// While the interpreter exits, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its
// stack. Our destructors would then release Python objects without the GIL. So the linker's `--wrap` leads
// each call that may ask for it, nanobind's too, through here, where the thread waits for the process to end,
// as it does in later versions.
#include <unistd.h>

#include "python_api.h"

namespace {

template <class Function, class... Arguments>
auto call_or_wait(Function function, Arguments... arguments) {
  try {
    return function(arguments...);
  } catch (...) {  // Python's functions throw nothing else
    for (;;) pause();
  }
}

}  // namespace

extern "C" {

decltype(PyEval_RestoreThread) __real_PyEval_RestoreThread;
decltype(PyGILState_Ensure) __real_PyGILState_Ensure;
decltype(PyObject_Call) __real_PyObject_Call;
decltype(PyObject_GetItem) __real_PyObject_GetItem;
decltype(PyObject_SetItem) __real_PyObject_SetItem;
PyObject* __real_PyObject_Vectorcall(PyObject*, PyObject* const*, size_t, PyObject*);
decltype(PyObject_VectorcallMethod) __real_PyObject_VectorcallMethod;

void __wrap_PyEval_RestoreThread(PyThreadState* state) { call_or_wait(__real_PyEval_RestoreThread, state); }
PyGILState_STATE __wrap_PyGILState_Ensure() { return call_or_wait(__real_PyGILState_Ensure); }
PyObject* __wrap_PyObject_Call(PyObject* function, PyObject* arguments, PyObject* keywords) {
  return call_or_wait(__real_PyObject_Call, function, arguments, keywords);
}
PyObject* __wrap_PyObject_GetItem(PyObject* object, PyObject* key) {
  return call_or_wait(__real_PyObject_GetItem, object, key);
}
int __wrap_PyObject_SetItem(PyObject* object, PyObject* key, PyObject* value) {
  return call_or_wait(__real_PyObject_SetItem, object, key, value);
}
#if PY_VERSION_HEX >= 0x030b0000  // before, it is an inline function
PyObject* __wrap_PyObject_Vectorcall(PyObject* function, PyObject* const* arguments, size_t count,
                                     PyObject* names) {
  return call_or_wait(__real_PyObject_Vectorcall, function, arguments, count, names);
}
#endif
PyObject* __wrap_PyObject_VectorcallMethod(PyObject* name, PyObject* const* arguments, size_t count,
                                           PyObject* names) {
  return call_or_wait(__real_PyObject_VectorcallMethod, name, arguments, count, names);
}

}  // extern "C"
