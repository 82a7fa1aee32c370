// Runs every test in the emulator, or with --on-gpu on the first GPU.
#include <gtest/gtest.h>

#include <iostream>

#include "cuda/emulator.h"
#include "device_memory.h"
#include "support/crash_note.h"

namespace restride::cuda {

#ifdef RESTRIDE_TEST_PTX
EmulatedGpu::Kernel run_ptx;
constexpr EmulatedGpu::Kernel* kKernel = run_ptx;
#else
constexpr EmulatedGpu::Kernel* kKernel = EmulatedGpu::run_source;
#endif

}  // namespace restride::cuda

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  testing::InitGoogleTest(&argc, argv);
  restride::test::CrashNote::install_signal_handlers();
  restride::test::on_real_gpu = argc > 1 && std::string_view(argv[1]) == "--on-gpu";
  static restride::cuda::EmulatedDriver emulator(restride::cuda::kKernel);
  restride::cuda::set_driver(restride::test::on_real_gpu ? &restride::cuda::runtime_driver() : &emulator);
  if (restride::cuda_device_count() == 0) {
    std::cout << (restride::cuda_built() ? "Skipped: there is no GPU.\n" : "Skipped: built without CUDA.\n");
    return kSkipped;
  }
  return RUN_ALL_TESTS();
}
