// Runs every test in the emulator, or with --on-gpu on the first GPU.
#include <gtest/gtest.h>

#include <iostream>

#include "cuda/emulator.h"
#include "device_memory.h"
#include "support/crash_note.h"

int main(int argc, char** argv) {
  using namespace restride;
  constexpr int kSkipped = 77;
  testing::InitGoogleTest(&argc, argv);
  test::CrashNote::install_signal_handlers();
  test::on_real_gpu = argc > 1 && std::string_view(argv[1]) == "--on-gpu";
  static cuda::EmulatedDriver emulator;
  cuda::set_driver(test::on_real_gpu ? &cuda::runtime_driver() : &emulator);
  if (cuda_device_count() == 0) {
    std::cout << (cuda_built() ? "Skipped: there is no GPU.\n" : "Skipped: built without CUDA.\n");
    return kSkipped;
  }
  return RUN_ALL_TESTS();
}
