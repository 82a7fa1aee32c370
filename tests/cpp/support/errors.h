#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>

#include "restride/error.h"

namespace restride::test {

inline testing::AssertionResult is_refused(const std::function<void()>& call, ErrorKind kind,
                                           std::initializer_list<std::string_view> fragments) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != kind) return testing::AssertionFailure() << "the wrong kind of error: " << message;
    for (const std::string_view fragment : fragments) {
      if (!message.contains(fragment)) {
        return testing::AssertionFailure() << '"' << fragment << "\" is missing from: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no error";
}

}  // namespace restride::test

/// Expects an `Error` of this kind, whose message holds each of the strings that follow.
#define EXPECT_REFUSED(expression, kind, ...) \
  EXPECT_TRUE(::restride::test::is_refused([&] { static_cast<void>(expression); }, kind, {__VA_ARGS__}))
