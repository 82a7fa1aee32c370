// The bytes make the choices of a random chain, which must match the reference on every instruction set.
#include "require.h"
#include "support/check.h"
#include "support/random_chain.h"

namespace restride::test {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Random random(std::span(data, size));
  const int64_t max_bytes = random.pick({256, 256, 1 << 10, 1 << 10, 6 << 10, 20 << 10});
  const RandomChain chain = random_chain(random, max_bytes, max_bytes > 1 << 10 ? 3 : 12);
  const testing::AssertionResult result = matches_reference(chain.results, {chain.outputs, std::nullopt});
  require(result, std::string("this chain matches the reference:") + result.message());
  return 0;
}

}  // namespace restride::test
