#include "report/lowered_model.hpp"

#include <gmock/gmock.h>

namespace stridesim::report {
namespace {

TEST(LoweredModel, VouchesOnlyForAModelThatWasReadWhole) {
  using testing::HasSubstr;
  studies::LoweredModel model{.output = "o.onnx"};
  EXPECT_THAT(terminal_text(model), HasSubstr("no convolution"));
  model.unchecked = {{"n", "vendor.Blob"}};
  EXPECT_THAT(terminal_text(model),
              testing::AllOf(HasSubstr("vendor.Blob"), testing::Not(HasSubstr("no convolution"))));
  EXPECT_THAT(json_text(model), HasSubstr("vendor.Blob"));
}

TEST(LoweredModel, SaysWhichLimitAConvBrokeAndHowItWasRewritten) {
  using testing::HasSubstr;
  const studies::LoweredModel model{
      .limits = {.kernel = 3},
      .convs = {{"c", "Conv", {{7, 2}}, {{2}}, {"conv.max_kernel"}, {"phase", "split"}}}};
  EXPECT_THAT(terminal_text(model), HasSubstr("conv.max_kernel: by phase, then split"));
  EXPECT_THAT(json_text(model), testing::AllOf(HasSubstr("conv.max_kernel"), HasSubstr("split")));
}

}  // namespace
}  // namespace stridesim::report
