#include "studies/values.hpp"

#include <cmath>

#include "studies/inputs.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::studies {
namespace {

Tensor square(const std::vector<double>& four) {
  return Tensor::from_reals(ElementType::fp32, {2, 2}, four);
}

TEST(Difference, ZerosOfBothSignsAndNansAreEqual) {
  EXPECT_FALSE(
      difference(square({0., NAN, INFINITY, 1}), square({-0., NAN, INFINITY, 1}), 0).first_wrong);
}

TEST(Difference, IsRelativeToTheLargestFiniteExpectedValue) {
  const Tensor expected = square({INFINITY, -8, 1, 2});
  const Tensor got = square({INFINITY, -8.5, 2, 4});  // Errors of 0, 1/16, 1/8 and 1/4.
  const Difference found = difference(got, expected, 0.1);
  EXPECT_EQ(found.error, 0.25);
  ASSERT_TRUE(found.first_wrong);
  EXPECT_EQ(found.first_wrong->index, (Shape{1, 0}));
  EXPECT_EQ(found.first_wrong->value, 2);
  EXPECT_EQ(found.first_wrong->expected, 1);
  EXPECT_FALSE(difference(got, expected, 0.25).first_wrong);
}

TEST(Difference, NoToleranceCoversANanOrAnythingAgainstZeros) {
  EXPECT_TRUE(difference(square({NAN, 1, 1, 1}), square({1, 1, 1, 1}), 1e9).first_wrong);
  EXPECT_TRUE(difference(square({1, 1, 1, 1}), square({NAN, 1, 1, 1}), 1e9).first_wrong);
  EXPECT_TRUE(difference(square({0, 0, 0, 1e-30}), square({0, 0, 0, 0}), 1e9).first_wrong);
}

TEST(RoundingTolerance, FollowsTheCoarserOfPrecisionAndOutput) {
  EXPECT_EQ(rounding_tolerance("fp32", ElementType::fp32), 1e-4);
  EXPECT_EQ(rounding_tolerance("fp32", ElementType::fp16), 1e-2);
  EXPECT_EQ(rounding_tolerance("fp16", ElementType::fp32), 1e-2);
}

const isa::Program kTwoInputs{
    .inputs = {{.name = "a", .shape = {2, 2}}, {.name = "b", .shape = {2, 2}}}};

TEST(Inputs, NoiseDependsOnTheSeedAndTheNameAlone) {
  const std::vector<Tensor> noise = make_inputs(kTwoInputs, {}, 1);
  const std::vector<Tensor> mixed = make_inputs(kTwoInputs, {{"a", {"", square({1, 2, 3, 4})}}}, 1);
  EXPECT_THAT(mixed[0].reals(), testing::ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(mixed[1].reals(), noise[1].reals());
  EXPECT_NE(noise[0].reals(), noise[1].reals());
  EXPECT_NE(noise[0].reals(), make_inputs(kTwoInputs, {}, 2)[0].reals());
}

TEST(Inputs, ATensorThatFitsNoInputIsRefusedByItsPath) {
  const formats::GivenTensor row{"row.npy", square({1, 2, 3, 4}).reshaped({4})};
  const auto give_as = [&](const char* name) { make_inputs(kTwoInputs, {{name, row}}, 1); };
  EXPECT_THAT([&] { give_as("a"); }, test::Refuses("row.npy", "2×2"));
  isa::Program program;
  program.inputs = {{.name = "a"}, {.name = "b"}};
  const auto give_to_program = [&] { make_inputs(program, {{"c", row}}, 1); };
  EXPECT_THAT(give_to_program, test::Refuses("row.npy", "'c'", "a, b"));
}

}  // namespace
}  // namespace stridesim::studies
