#include <cmath>

#include "base/element.hpp"
#include "base/lines.hpp"
#include "base/shell.hpp"
#include "base/strided.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/window.hpp"
#include "stridesim/tensor.hpp"
#include "tests/support/expect.hpp"

namespace stridesim {
namespace {

using test::Refuses;
using testing::ElementsAre;

TEST(Integers, RoundTowardInfinityAndSaturate) {
  EXPECT_EQ(floor_div(-7, 2), -4);
  EXPECT_EQ(ceil_div(-7, 2), -3);
  EXPECT_EQ(ceil_div(7, 2), 4);
  EXPECT_EQ(element_count({kLargest / 2, 3}), kLargest);
}

TEST(Window, CountsOutputs) {
  // ⌊(3 + 224 + 3 − 7) / 2⌋ + 1
  EXPECT_EQ((Window{7, 2, 1, 3, 3}.outputs(224)), 112);
  EXPECT_EQ((Window{3, 4, 2}.outputs(4)), 0);
}

TEST(Element, HalvesRoundToEvenInVectorsAndInTheTail) {
  // Above 2048, fp16 has only even numbers.
  const Tensor singles =
      Tensor::from_reals(ElementType::fp32, {10}, {2049, 2051, 1e6, 0, 0, 0, 0, 0, 2049, 2051});
  EXPECT_THAT(singles.converted(ElementType::fp16).floats(),
              ElementsAre(2048, 2052, INFINITY, 0, 0, 0, 0, 0, 2048, 2052));
}

TEST(Element, IntegersTruncateAndSaturate) {
  EXPECT_THAT(Tensor::from_reals(ElementType::int8, {4}, {-1.9, 300, -300, NAN}).integers(),
              ElementsAre(-1, 127, -128, 0));
}

TEST(Tensor, NoiseRepeatsAndStreamsDiffer) {
  const auto noise = [](std::string_view stream) {
    return Tensor::random(ElementType::fp32, {50}, 2, 3, 1, stream).floats();
  };
  EXPECT_EQ(noise("a"), noise("a"));
  EXPECT_NE(noise("a"), noise("b"));
  EXPECT_THAT(noise("a"), testing::Each(testing::FloatNear(2.5, 0.5)));
}

TEST(Tensor, LargeNoiseIsOneSplitMixSequence) {
  constexpr int64_t kCount = 600'001;  // Over a huge page, and no whole number of vectors.
  const auto noise = Tensor::random(ElementType::int32, {kCount}, 0, 0x1p24, 0, "").integers();
  std::uint64_t state = 0xe220a8397b1dcdaf;  // SplitMix64's first number from the seed 0.
  for (const int64_t drawn : noise) {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    ASSERT_EQ(drawn, static_cast<int64_t>(z >> 40));  // Its last step leaves these bits alone.
  }
}

TEST(Strided, MergesPackedAxesAndTransposes) {
  const Pitches dense = dense_pitches({2, 3}, 1);
  EXPECT_EQ(copy_between({2, 3}, 1, dense, dense), StridedCopy{.run_bytes = 6});
  std::string target(6, ' ');
  perform(copy_between({2, 3}, 1, dense, {1, 2}), reinterpret_cast<const std::byte*>("abcdef"),
          reinterpret_cast<std::byte*>(target.data()));
  EXPECT_EQ(target, "adbecf");
}

TEST(Text, ParsesWholeNumbersOnly) {
  EXPECT_EQ(parse_integer(" 0x1F\r"), 31);
  for (const char* text : {"", "1.5", "12k", "0x-5", "9223372036854775808"}) {
    EXPECT_THAT([&] { parse_integer(text); }, Refuses("not a whole number"));
  }
  EXPECT_EQ(printable("a\x1b[0m"), "a?[0m");
}

TEST(Lines, EndInAnyOfThreeWaysAndAreNamedInRefusals) {
  std::vector<std::string> lines;
  const auto keep = [&](int64_t number, std::string_view line) {
    if (line == "bad") throw Error("", "no");
    lines.push_back(std::to_string(number) + std::string(line));
  };
  for_each_line("\uFEFFa\r\nb\r\rc\n\nd", keep);
  EXPECT_THAT(lines, ElementsAre("1a", "2b", "3", "4c", "5", "6d"));
  EXPECT_THAT([&] { for_each_line("a\rbad\r", keep); }, Refuses("line 2: no"));
  EXPECT_THAT([&] { for_each_line({"a\0b\0", 4}, keep); }, Refuses("UTF-8"));
}

TEST(Shell, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(shell_quoted("conv.rows=8"), "conv.rows=8");
  EXPECT_EQ(shell_quoted(""), "''");
  EXPECT_EQ(shell_quoted("it's $5"), R"('it'\''s $5')");
}

TEST(Names, IgnoreCaseAndSuggestOnlyWhatIsNear) {
  EXPECT_EQ(parse_name<ElementType>(" FP32"), ElementType::fp32);
  EXPECT_EQ(suggestion("strid", spelled("kernel", "stride")), "; did you mean 'stride'?");
  EXPECT_EQ(suggestion("colour", spelled("kernel", "stride")), "");
}

TEST(Names, SuggestOnlyForTypingErrors) {
  constexpr auto kKnown = spelled("Sum", "Div", "Min", "Relu", "Selu", "Gemm", "Acos", "ReduceL1",
                                  "BitwiseOr", "Softmax", "pad");
  for (const char* typed : {"SOFTMAX", "Sotfmax", "oSftmax", "Softmx", "Softmaxx", "Softnax"}) {
    EXPECT_EQ(suggestion(typed, kKnown), "; did you mean 'Softmax'?") << typed;
  }
  EXPECT_EQ(suggestion("Smu", kKnown), "; did you mean 'Sum'?");
  EXPECT_EQ(suggestion("Pad", kKnown), "; did you mean 'pad'?");
  for (const char* other : {"", "Silu", "QGemm", "Sftmx", "LSTM", "If", "Sin", "Scan", "Det"}) {
    EXPECT_EQ(suggestion(other, kKnown), "") << other;
  }
}

}  // namespace
}  // namespace stridesim
