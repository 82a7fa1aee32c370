# A toolchain file: builds for AArch64 with Clang, and runs the tests under qemu-user. AARCH64_PREFIX names a conda
# environment with the system's and GCC's libraries; see tests/slow_checks.sh.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triple aarch64-conda-linux-gnu)
set(CMAKE_SYSROOT $ENV{AARCH64_PREFIX}/${triple}/sysroot)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET ${triple})
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN $ENV{AARCH64_PREFIX})
endforeach()
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -static-libgcc -static-libstdc++")
# A processor with NEON and nothing newer.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a72 -L ${CMAKE_SYSROOT})
