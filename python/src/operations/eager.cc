// The package's functions: `restride.pad` and the others.
#include "boxed.h"
#include "operations/call.h"

namespace restride::python {
namespace {

nb::object call_eagerly(const Operation& operation, const CallArguments& arguments) {
  Call call(operation, Dialect::restride, arguments);
  return call.deliver(call.apply());
}

template <const Operation& kOperation>
PyObject* entry(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] { return call_eagerly(kOperation, {{args, static_cast<size_t>(count)}, keywords}); });
}

void define(nb::handle module, const Operation& operation, PyCFunction function) {
  struct Definition {
    std::string name, doc;
    PyMethodDef method;
  };
  // Python keeps these pointers for good, and `inspect` finds the signature at the start of the doc.
  auto* definition = new Definition{std::string(operation.signature.name()),
                                    joined({operation.signature.text(), "\n--\n\n", operation.doc}),
                                    {}};
  definition->method = {definition->name.c_str(), function, METH_FASTCALL | METH_KEYWORDS,
                        definition->doc.c_str()};
  nb::setattr(module, definition->name.c_str(),
              checked(PyCFunction_NewEx(&definition->method, module.ptr(), nb::str("restride").ptr())));
}

template <const Operation&... kOperations>
void define_all(nb::handle module) {
  (define(module, kOperations, as_method(entry<kOperations>)), ...);
}

}  // namespace

void define_eager_functions(nb::handle module) {
  define_all<kCopy, kSlice, kPad, kSplit, kArraySplit, kConcatenate, kStack, kTranspose, kReshape, kSqueeze,
             kExpandDims, kBroadcastTo, kTile, kRepeat, kRoll, kFlip, kTake, kAsType, kReorder, kFill,
             kDepthToSpace, kSpaceToDepth>(module);
}

}  // namespace restride::python
