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

}  // namespace
}  // namespace stridesim::report
