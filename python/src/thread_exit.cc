// While the interpreter exits, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its
// stack. Our destructors would then release Python objects without the GIL. That can happen under any call
// that runs Python code, but the unwinder always asks the personality routine before it runs a destructor. So
// the linker's `--wrap` gives this extension's frames one that has the thread wait for the process to end, as
// it does in later versions.
#include <unistd.h>
#include <unwind.h>

#include <cstdint>

extern "C" {

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, uint64_t, _Unwind_Exception*, _Unwind_Context*);
Personality __real___gxx_personality_v0;

[[gnu::used]] _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                              uint64_t exception_class,
                                                              _Unwind_Exception* exception,
                                                              _Unwind_Context* context) {
  if (actions & _UA_FORCE_UNWIND) {
    for (;;) pause();
  }
  return __real___gxx_personality_v0(version, actions, exception_class, exception, context);
}

}  // extern "C"
