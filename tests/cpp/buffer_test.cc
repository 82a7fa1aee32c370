#include "restride/buffer.h"

#include <gtest/gtest.h>

#include <cstring>
#include <limits>
#include <new>

namespace restride {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

class Buffers : public testing::Test {
 protected:
  void SetUp() override { empty_pool(); }
  void TearDown() override { set_pool_limit(limit_); }

  static void release_one(size_t size) { const Buffer buffer(size); }

 private:
  size_t limit_ = pool_limit();
};

TEST_F(Buffers, AreAlignedAndWritableToTheEnd) {
  for (const size_t size :
       {size_t{0}, size_t{1}, size_t{100}, kPooledBufferSize - 1, kPooledBufferSize, 5 * kMiB + 1}) {
    const Buffer buffer(size);
    ASSERT_NE(buffer.data(), nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % 64, 0U);
    EXPECT_EQ(buffer.size(), size);
    std::memset(buffer.data(), 1, size);
  }
}

TEST_F(Buffers, MoveWithoutReleasing) {
  Buffer kept;
  {
    Buffer first(kMiB);
    const std::byte* data = first.data();
    kept = Buffer(std::move(first));
    EXPECT_EQ(kept.data(), data);
  }
  EXPECT_EQ(pool_size(), 0U);
}

TEST_F(Buffers, LargeOnesAreRecycledButNeverShared) {
  const std::byte* released = Buffer(4 * kMiB).data();
  EXPECT_GE(pool_size(), 4 * kMiB);
  const Buffer again(4 * kMiB);
  EXPECT_EQ(again.data(), released);
  EXPECT_EQ(pool_size(), 0U);
  EXPECT_NE(Buffer(4 * kMiB).data(), released);
}

TEST_F(Buffers, SmallOnesBypassThePool) {
  release_one(kPooledBufferSize - 1);
  EXPECT_EQ(pool_size(), 0U);
}

TEST_F(Buffers, ThePoolKeepsToItsLimit) {
  set_pool_limit(16 * kMiB);
  EXPECT_EQ(pool_limit(), 16 * kMiB);
  for (size_t size = kMiB; size <= 20 * kMiB; size += kMiB) {
    release_one(size);
    EXPECT_LE(pool_size(), 16 * kMiB);
  }
  release_one(kMiB);
  EXPECT_GT(pool_size(), 0U);
  set_pool_limit(0);
  EXPECT_EQ(pool_size(), 0U);
  release_one(kMiB);
  EXPECT_EQ(pool_size(), 0U);
}

TEST_F(Buffers, ThePoolCanBeEmptied) {
  release_one(kMiB);
  empty_pool();
  EXPECT_EQ(pool_size(), 0U);
}

TEST_F(Buffers, ImpossibleSizesThrow) {
  EXPECT_THROW(release_one(size_t{1} << 60), std::bad_alloc);
  EXPECT_THROW(release_one(std::numeric_limits<size_t>::max() - 8), std::bad_alloc);
}

}  // namespace
}  // namespace restride
