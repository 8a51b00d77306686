#include "runner/result.hpp"

#include <gmock/gmock.h>

#include "stridesim/error.hpp"

namespace stridesim::runner {
namespace {

TEST(Result, SurvivesARefusalWhileItIsBuilt) {
  const auto refuse = []() -> Counters { throw Error("", "refused"); };
  EXPECT_THROW(static_cast<void>(Result{.total = refuse()}), Error);
}

}  // namespace
}  // namespace stridesim::runner
