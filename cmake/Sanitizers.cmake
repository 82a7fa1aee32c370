# RESTRIDE_SANITIZE=address (which brings UndefinedBehaviorSanitizer along) or thread, for every target.
set(RESTRIDE_SANITIZE "" CACHE STRING "Build with a sanitizer: address or thread")
if(RESTRIDE_SANITIZE STREQUAL "address")
  # `vptr` and `function` compare type information, which hidden visibility keeps apart.
  set(restride_sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
      -fno-sanitize=vptr $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(RESTRIDE_SANITIZE STREQUAL "thread")
  set(restride_sanitizers -fsanitize=thread)
  add_link_options(LINKER:--allow-multiple-definition) # its `operator new` takes the place of the tests' own
elseif(RESTRIDE_SANITIZE)
  message(FATAL_ERROR "RESTRIDE_SANITIZE is '${RESTRIDE_SANITIZE}'; it takes address or thread")
endif()
add_compile_options(${restride_sanitizers})
add_link_options(${restride_sanitizers})

# With Clang, the same build serves the suites and libFuzzer.
if(RESTRIDE_SANITIZE STREQUAL "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(restride_can_fuzz ON)
endif()

function(restride_instrument_for_fuzzing target)
  get_target_property(kernels ${target} RESTRIDE_KERNEL_SOURCES)
  # Edges alone: tracing comparisons too would slow every suite down several times.
  target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  # A check in line for each access of an unrolled kernel, and a guard around each of its vectors, take Clang
  # minutes a file. This way it takes seconds, and every access to a tensor or a stage is still checked.
  set_property(SOURCE ${kernels} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize-address-use-after-scope -fsanitize-address-outline-instrumentation -mllvm -asan-stack=0)
endfunction()
