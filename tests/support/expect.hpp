#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace stridesim::test {

/// Matches a callable that refuses its input with a message holding all of `words`.
template <class... Words>
auto Refuses(Words... words) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(words)...));
}

}  // namespace stridesim::test
