// Any bytes as a stored plan, under a good checksum. They are refused, or give a plan that stays inside its
// tensors, writes every element, and does the same after it has been stored again.
#include "require.h"
#include "restride/serialize.h"
#include "support/check.h"
#include "support/random_chain.h"
#include "support/stored_plans.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace restride::test {
namespace {

/// What stands between the header and the checksum, for a random chain that may capture its inputs.
std::string good_body(Random& random) {
  const RandomChain chain = random_chain(random.next(), 64, 3);
  const std::string stored =
      serialize(random.one_in(4) ? Plan({}, {chain.results[0]->value}) : plan_of(chain.results));
  return stored.substr(kPlanHeader.size(), stored.size() - kPlanHeader.size() - kPlanChecksumBytes);
}

/// Changes a number wherever it stands, so that extents that must agree still do. Large ones take several
/// bytes, which a plain mutation would hardly ever make.
std::string with_a_number_changed(const std::string& body, Random& random) {
  const char old = random.pick(body);
  const int64_t power = (int64_t{1} << random.between(0, 62)) + random.between(-1, 1);
  const std::string replacement =
      encoded(random.pick({random.between(-2, 70), power, power, -power, INT64_MIN, INT64_MAX}));
  const int64_t rarity = random.pick({1, 2, 8});
  std::string changed;
  for (const char byte : body)
    changed += byte == old && random.one_in(rarity) ? replacement : std::string{byte};
  return changed;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  const bool starts_anew = size < 2 || random.one_in(50);
  if (!starts_anew && random.one_in(2)) return LLVMFuzzerMutate(data, size, max_size);
  const std::string body =
      starts_anew ? good_body(random) : with_a_number_changed({data, data + size}, random);
  return body.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::optional<Plan> plan;
  try {
    plan = deserialize(sealed(std::string(kPlanHeader).append(data, data + size)));
  } catch (const Error&) {
    return 0;
  }
  const std::string explanation = plan->explain();
  const Plan again = deserialize(serialize(*plan));
  require(again.inputs() == plan->inputs() && again.outputs() == plan->outputs(),
          "storing keeps the tensors of " + explanation);
  const std::optional<Bytes> first = run_guarded(*plan, Position::back);
  const std::optional<Bytes> second = run_guarded(again, Position::front);
  require(!first || !second || first == second, "both runs write the same for " + explanation);
  return 0;
}

}  // namespace restride::test
