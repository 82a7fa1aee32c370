#include "cpu/simd.h"

#include <atomic>
#include <cstdlib>

#include "restride/simd.h"
#include "tensor/fail.h"

namespace restride {
namespace {

std::atomic<const cpu::Kernels*> chosen = nullptr;

const cpu::Kernels& kernels_named(std::string_view source, std::string_view name) {
  std::string known;
  for (const cpu::Kernels& kernels : cpu::available_kernels()) {
    if (kernels.name == name) return kernels;
    known += text(known.empty() ? "" : ", ", kernels.name);
  }
  fail(source, '\'', name, "' is not among the instruction sets of this machine: ", known);
}

const cpu::Kernels& initial_kernels() {
  if (cpu::available_kernels().empty()) fail("restride", "this processor lacks SSSE3");
  const char* name = std::getenv("RESTRIDE_SIMD");
  return name == nullptr || *name == '\0' ? cpu::available_kernels().front()
                                          : kernels_named("RESTRIDE_SIMD", name);
}

}  // namespace

const cpu::Kernels& cpu::current_kernels() {
  const Kernels* kernels = chosen.load();
  if (kernels == nullptr) chosen.compare_exchange_strong(kernels, &initial_kernels());
  return *chosen.load();
}

std::vector<std::string_view> available_simd() {
  std::vector<std::string_view> names;
  for (const cpu::Kernels& kernels : cpu::available_kernels()) names.push_back(kernels.name);
  return names;
}

std::string_view simd() { return cpu::current_kernels().name; }

void set_simd(std::string_view name) { chosen.store(&kernels_named("set_simd", name)); }

}  // namespace restride
