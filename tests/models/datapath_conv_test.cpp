#include <gtest/gtest.h>

#include "models/datapath/simd.hpp"
#include "tests/models/datapath_memory.hpp"

namespace stridesim::models {
namespace {

using enum ElementType;

struct Case {
  DatapathMemory sram;
  DatapathMemory sums;
  isa::Conv conv;
};

void choose_shape(DatapathMemory& dice, isa::Conv& conv) {
  const auto kind = dice.pick(0, 3);
  if (kind == 0) {  // Fully connected, over several panels.
    conv.channels = dice.pick(1, 150);
    conv.filters = dice.pick(1, 200);
    return;
  }
  if (dice.pick(0, 7) == 0) {  // Chains longer than a packed panel, on every size of tile.
    conv.axes[2] = {.outputs = dice.pick(2, 17), .kernel = 2};
    conv.channels = dice.pick(250, 300);
    conv.filters = dice.pick(1, 3);
    return;
  }
  if (dice.pick(0, 15) == 0) {  // Several bands of pixels.
    conv.axes[2] = {.outputs = dice.pick(250, 600), .kernel = 2};
    conv.filters = dice.pick(1, 20);
    return;
  }
  const bool depthwise = kind == 1;
  conv.groups = depthwise ? dice.pick(2, 40) : dice.pick(1, 2);
  conv.channels = depthwise ? dice.one_of({1, 1, 3}) : dice.pick(1, 40);
  conv.filters = depthwise ? dice.one_of({1, 1, 2}) : dice.pick(1, 40);
  conv.batch = dice.one_of({1, 1, 2});
  for (int axis = dice.one_of({0, 1, 1, 2}); axis < 3; ++axis) {
    conv.axes.at(axis) = {dice.pick(1, axis + 2), dice.pick(1, 3), dice.pick(1, 4),
                          dice.pick(1, 2)};
  }
}

// Mostly of either 8-bit type, but a program may store larger ones.
int64_t add_zero_points(DatapathMemory& sram, int64_t count) {
  std::vector<double> points(count);
  for (double& point : points) point = static_cast<double>(sram.pick(-128, 255));
  if (sram.pick(0, 3) == 0) points.at(sram.pick(0, count - 1)) = sram.one_of({-33000, 33000});
  return sram.add_values(int32, points);
}

Case random_case(unsigned seed) {
  Case made{DatapathMemory(seed), DatapathMemory(seed)};
  auto& [sram, sums, conv] = made;
  conv.input_type = sram.one_of({fp16, fp32, int8, uint8});
  conv.weight_type = is_float(conv.input_type) ? conv.input_type : sram.one_of({int8, uint8});
  choose_shape(sram, conv);
  conv.block = sram.one_of({1, 4, 32});
  conv.accumulate = sram.chance();
  int64_t elements = conv.groups * conv.channels;
  for (auto axis = conv.axes.rbegin(); axis != conv.axes.rend(); ++axis) {
    elements += sram.pick(0, 1);
    axis->pitch = elements * bytes_of(conv.input_type);
    elements *= (axis->outputs - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
  }
  conv.batch_pitch = elements * bytes_of(conv.input_type);
  const int64_t outputs = conv.groups * conv.filters;
  conv.input = sram.add_random(conv.input_type, conv.batch * elements);
  if (!is_float(conv.input_type)) {
    conv.input_zero_point = sram.pick(-128, 255);
    if (sram.chance()) conv.weight_zero_points = add_zero_points(sram, outputs);
  }
  conv.weights = sram.add_random(conv.weight_type, conv.taps() * conv.channels * outputs);
  conv.accumulators =
      sums.add_random(accumulator_type(conv.input_type), conv.pixels() * outputs + 1);
  return made;
}

// One chain, straight from the instruction's definition.
double naive_chain(const Case& test, int64_t window, int64_t output, double sum) {
  const isa::Conv& conv = test.conv;
  const auto& axes = conv.axes;
  const int64_t bytes = bytes_of(conv.input_type);
  const double zero_point =
      conv.weight_zero_points ? test.sram.get(*conv.weight_zero_points + 4 * output, int32) : 0;
  int64_t weight = conv.weights + output * bytes;
  for (int64_t first = 0; first < conv.channels; first += conv.block) {
    const int64_t channels = std::min(conv.block, conv.channels - first);
    for_each_index({axes[0].kernel, axes[1].kernel, axes[2].kernel, channels}, [&](const auto& at) {
      int64_t input = window + (output / conv.filters * conv.channels + first + at[3]) * bytes;
      for (int a = 0; a < 3; ++a) input += at[a] * axes.at(a).dilation * axes.at(a).pitch;
      const double x =
          test.sram.get(input, conv.input_type) - static_cast<double>(conv.input_zero_point);
      const double w = test.sram.get(weight, conv.weight_type) - zero_point;
      sum = is_float(conv.input_type)
                ? std::fma(static_cast<float>(x), static_cast<float>(w), static_cast<float>(sum))
                : sum + x * w;
      weight += conv.groups * conv.filters * bytes;
    });
  }
  return sum;
}

std::vector<std::byte> naive(const Case& test) {
  const isa::Conv& conv = test.conv;
  const auto& axes = conv.axes;
  const ElementType type = accumulator_type(conv.input_type);
  const Shape shape = {axes[0].outputs, axes[1].outputs, axes[2].outputs,
                       conv.groups * conv.filters};
  DatapathMemory sums = test.sums;
  int64_t address = conv.accumulators;
  for (int64_t image = 0; image < conv.batch; ++image) {
    for_each_index(shape, [&](const auto& at) {
      int64_t window = conv.input + image * conv.batch_pitch;
      for (int a = 0; a < 3; ++a) window += at[a] * axes.at(a).stride * axes.at(a).pitch;
      const double start = conv.accumulate ? sums.get(address, type) : 0;
      const double sum = naive_chain(test, window, at[3], start);
      const auto wrapped = [&] { return static_cast<std::int32_t>(static_cast<int64_t>(sum)); };
      sums.set(address, type, is_float(type) ? sum : wrapped());
      address += 4;
    });
  }
  return sums.bytes;
}

void expect_naive_bits(const Case& test) {
  const std::vector<std::byte> expected = naive(test);
  for (const Simd simd : supported_simds()) {
    std::vector<std::byte> sums = test.sums.bytes;
    execute(test.conv, test.sram.bytes, sums, simd);
    EXPECT_TRUE(sums == expected) << "on " << name_of(simd);
  }
}

TEST(DatapathConv, EveryInstructionSetGivesTheBitsOfNaiveLoops) {
  for (unsigned seed = 0; seed < 250; ++seed) {
    SCOPED_TRACE(seed);
    expect_naive_bits(random_case(seed));
  }
}

// A Conv of two pixels, three channels and 40 filters in which all inputs, and all weights, are
// alike. Gives one of the sums, after checking that the others equal it.
double uniform_sum(isa::Conv conv, double x, double w, double weight_zero_point, Simd simd) {
  DatapathMemory sram;
  DatapathMemory sums;
  conv.channels = conv.block = 3;
  conv.filters = 40;
  conv.axes[2] = {.outputs = 2, .pitch = 3};
  conv.input = sram.add_values(conv.input_type, std::vector(6, x));
  conv.weight_zero_points = sram.add_values(int32, std::vector(40, weight_zero_point));
  conv.weights = sram.add_values(conv.weight_type, std::vector(120, w));
  const isa::Operand results = sums.add_row(int32, std::vector(80, 0.0));
  conv.accumulators = results.address;
  execute(conv, sram.bytes, sums.bytes, simd);
  const std::vector<double> row = sums.row(results, 80);
  EXPECT_EQ(row, std::vector(80, row[0]));
  return row[0];
}

TEST(DatapathConv, ExtremeIntegersNeverSaturate) {
  const auto type_of = [](double value) { return value < 0 || value == 127 ? int8 : uint8; };
  const std::vector<double> ends = {-128, 0, 127, 255};
  for (const Simd simd : supported_simds()) {
    for_each_index({4, 4, 4, 4}, [&](const auto& at) {
      const double x = ends[at[0]];
      const double w = ends[at[1]];
      const isa::Conv conv{.input_type = type_of(x),
                           .weight_type = type_of(w),
                           .input_zero_point = static_cast<int64_t>(ends[at[2]])};
      EXPECT_EQ(uniform_sum(conv, x, w, ends[at[3]], simd),
                3 * (x - ends[at[2]]) * (w - ends[at[3]]));
    });
    // 3 · 1 · (0 + 2^31) wraps to −2^31.
    EXPECT_EQ(uniform_sum({.input_type = int8, .weight_type = int8}, 1, 0, -0x1p31, simd), -0x1p31);
  }
}

// A Conv with one channel and dilated taps has no two neighbouring inputs to multiply at once.
TEST(DatapathConv, LoneIntegerStepsFillAPanel) {
  Case test{DatapathMemory(), DatapathMemory()};
  test.conv = {.input_type = int8, .weight_type = int8, .filters = 2, .input_zero_point = -7};
  test.conv.axes[2] = {.outputs = 3, .kernel = 512, .dilation = 2, .pitch = 1};
  test.conv.input = test.sram.add_random(int8, 1025);
  test.conv.weights = test.sram.add_random(int8, 1024);
  test.conv.accumulators = test.sums.add_random(int32, 6);
  expect_naive_bits(test);
}

TEST(DatapathConv, SplittingTheChannelsChangesNoBit) {
  int split = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Case test = random_case(seed);
    const isa::Conv& conv = test.conv;
    if (conv.groups > 1 || conv.channels <= conv.block) continue;
    ++split;
    std::vector<std::byte> whole = test.sums.bytes;
    execute(conv, test.sram.bytes, whole);

    isa::Conv head = conv;
    head.channels = conv.block;
    isa::Conv tail = conv;
    tail.channels -= conv.block;
    tail.input += conv.block * bytes_of(conv.input_type);
    tail.weights += conv.block * conv.taps() * conv.filters * bytes_of(conv.weight_type);
    tail.accumulate = true;
    std::vector<std::byte> parts = test.sums.bytes;
    execute(head, test.sram.bytes, parts);
    execute(tail, test.sram.bytes, parts);
    ASSERT_TRUE(parts == whole) << "seed " << seed;
  }
  EXPECT_GT(split, 20);
}

double one_product(ElementType type, double x, double w, double start, Simd simd) {
  DatapathMemory sram;
  DatapathMemory sums;
  const isa::Conv conv{.input_type = type,
                       .weight_type = type,
                       .input = sram.add_values(type, {x}),
                       .weights = sram.add_values(type, {w}),
                       .accumulators = sums.add_values(accumulator_type(type), {start}),
                       .accumulate = true};
  execute(conv, sram.bytes, sums.bytes, simd);
  return sums.get(conv.accumulators, accumulator_type(type));
}

TEST(DatapathConv, FloatsFuseAndIntegersWrap) {
  for (const Simd simd : supported_simds()) {
    // (1 + 2^-13)(1 − 2^-13) − 1 = −2^-26. A product rounded to fp32 would be 1, giving 0.
    EXPECT_EQ(one_product(fp32, 1 + 0x1p-13, 1 - 0x1p-13, -1, simd), -0x1p-26);
    EXPECT_EQ(one_product(fp16, 0x1p-24, 2, 0, simd), 0x1p-23);  // A subnormal input counts.
    // (1 + 2^-10)(1 − 2^-10) − 1 = −2^-20.
    EXPECT_EQ(one_product(fp16, 1 + 0x1p-10, 1 - 0x1p-10, -1, simd), -0x1p-20);
    EXPECT_EQ(one_product(int8, 2, 3, 0x1p31 - 1, simd), -0x1p31 + 5);
  }
}

}  // namespace
}  // namespace stridesim::models
