// Random types, shapes and ways to lie in memory.
#pragma once

#include "support/random.h"
#include "support/twin.h"

namespace restride::test {

DType random_dtype(Random& random);

/// At most `max_size` elements. Below a few thousand, extents are small and sometimes 0; above, they cluster
/// around channel counts and vector lengths.
Shape random_shape(Random& random, int64_t max_size);

/// A layout name for `shape`, or "" for row-major, whose blocks do not pad it far beyond `max_size` elements.
std::string random_layout(Random& random, const Shape& shape, int64_t max_size);

enum class Access { read, write };

/// Dense, or permuted, reversed, stepped and gapped; inputs are also broadcast. Often misaligned.
Storage random_storage(Random& random, DType dtype, const Shape& shape, int64_t max_size, Access access);

Constant random_constant(Random& random, DType dtype);

}  // namespace restride::test
