#include "models/datapath/datapath.hpp"

#include <gmock/gmock.h>

#include "models/datapath/simd.hpp"
#include "tests/models/datapath_memory.hpp"

namespace stridesim::models {
namespace {

using enum ElementType;
using enum DatapathMemory::Layout;
using Index = std::vector<int64_t>;
using testing::ElementsAre;
using testing::IsNan;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Shape random_shape(DatapathMemory& dice) {
  if (dice.pick(0, 9) == 0) return {2, dice.pick(1000, 1100)};  // Rows about a patch long.
  Shape shape(dice.pick(1, 4));
  for (int64_t& size : shape) size = dice.pick(1, 4);
  shape.back() = dice.pick(1, 70);
  return shape;
}

isa::Operand random_operand(DatapathMemory& sram, const Shape& shape,
                            DatapathMemory::Layout layout) {
  isa::Operand operand = sram.add_operand(sram.one_of({fp16, fp32, int8, uint8}), shape, layout);
  if (!is_float(operand.type) && sram.chance()) {
    operand.quantization = {sram.one_of({0.5F, 0.037F}), sram.pick(0, 100)};
  }
  return operand;
}

/// Never of plain integers, since those would be computed exactly and wrap.
isa::Operand random_result(DatapathMemory& sram, const Shape& shape) {
  isa::Operand operand = random_operand(sram, shape, any_order);
  if (operand.is_integer()) operand.quantization.emplace();
  return operand;
}

float load(const DatapathMemory& memory, const isa::Operand& operand, const Index& at) {
  const Quantization steps = operand.quantization.value_or(Quantization{});
  const double stored = memory.get(DatapathMemory::address_of(operand, at), operand.type);
  return static_cast<float>(stored - static_cast<double>(steps.zero_point)) * steps.scale;
}

void store(DatapathMemory& memory, const isa::Operand& operand, const Index& at, float value) {
  if (const auto& q = operand.quantization) {
    value = std::nearbyint(value / q->scale) + static_cast<float>(q->zero_point);
  }
  memory.set(DatapathMemory::address_of(operand, at), operand.type, value);
}

float stored_as(ElementType type, float value) {
  DatapathMemory memory;
  return static_cast<float>(memory.get(memory.add_values(type, {value}), type));
}

isa::Drain random_drain(DatapathMemory& sram, DatapathMemory& sums) {
  isa::Drain drain{.shape = random_shape(sram)};
  if (sram.chance()) drain.shape.back() = 8 * sram.pick(1, 5);  // Whole vectors.
  const ElementType type = sram.one_of({fp16, fp32, int8, uint8});
  const ElementType sums_type = sram.one_of({accumulator_type(type), fp32, int32});
  drain.accumulators = sums.add_operand(sums_type, drain.shape, channels_packed);
  drain.output = sram.add_operand(type, drain.shape, channels_packed);
  if (sram.chance()) drain.bias = sram.add_random(drain.bias_type(), drain.shape.back());
  if (sram.chance()) drain.scales = sram.add_random(fp32, drain.shape.back());
  if (!is_float(type)) drain.zero_point = sram.pick(0, 50);
  if (sram.chance()) drain.clamp = {0, is_float(type) ? 2.1F : 90};
  if (sram.chance()) drain.residual = sram.add_operand(type, drain.shape, channels_packed);
  if (sram.chance()) drain.residual_clamp.low = 1;
  return drain;
}

float naive(const isa::Drain& drain, const DatapathMemory& sram, float v, const Index& at) {
  const auto of_channel = [&](int64_t address, ElementType type) {
    return static_cast<float>(sram.get(address + at.back() * bytes_of(type), type));
  };
  const ElementType type = drain.output.type;
  if (drain.bias) v += of_channel(*drain.bias, drain.bias_type());
  if (drain.scales) v *= of_channel(*drain.scales, fp32);
  if (!is_float(type)) v = std::nearbyint(v) + static_cast<float>(drain.zero_point);
  v = stored_as(type, std::clamp(stored_as(type, v), drain.clamp.low, drain.clamp.high));
  if (!drain.residual) return v;
  v = stored_as(type, v + load(sram, *drain.residual, at));
  return std::clamp(v, drain.residual_clamp.low, drain.residual_clamp.high);
}

TEST(DatapathDrain, EveryInstructionSetGivesTheBitsOfNaiveLoops) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    DatapathMemory sram(seed);
    DatapathMemory sums(seed + 1);
    const isa::Drain drain = random_drain(sram, sums);
    DatapathMemory expected = sram;
    for_each_index(drain.shape, [&](const Index& at) {
      store(expected, drain.output, at, naive(drain, sram, load(sums, drain.accumulators, at), at));
    });
    for (const Simd simd : supported_simds()) {
      std::vector<std::byte> bytes = sram.bytes;
      execute(drain, sums.bytes, bytes, simd);
      ASSERT_TRUE(bytes == expected.bytes) << "seed " << seed << " on " << name_of(simd);
    }
  }
}

std::vector<double> drained(isa::Drain drain, const std::vector<double>& values, Simd simd) {
  DatapathMemory sram;
  DatapathMemory sums;
  drain.shape = {std::ssize(values)};
  drain.accumulators = sums.add_row(fp32, values);
  drain.output = sram.add_row(drain.output.type, std::vector(values.size(), 0.0));
  execute(drain, sums.bytes, sram.bytes, simd);
  return sram.row(drain.output, std::ssize(values));
}

TEST(DatapathDrain, EveryInstructionSetTreatsTheEdgesAlike) {
  const std::vector<double> edges = {kNan, kInfinity, -kInfinity, 3e9, -3e9, 0.5, 1.5, -1e-10};
  for (const Simd simd : supported_simds()) {
    // Halves round to even before the zero point is added, and NaN gives 0.
    EXPECT_THAT(drained({.output = {.type = int8}, .zero_point = 3}, edges, simd),
                ElementsAre(0, 127, -128, 127, -128, 3, 5, 3));
    EXPECT_THAT(drained({.output = {.type = uint8}, .zero_point = 3}, edges, simd),
                ElementsAre(0, 255, 0, 255, 0, 3, 5, 3));
    const auto halves = drained({.output = {.type = fp16}, .clamp = {.low = 0}}, edges, simd);
    EXPECT_THAT(halves, ElementsAre(IsNan(), kInfinity, 0, kInfinity, 0, 0.5, 1.5, 0));
    EXPECT_TRUE(std::signbit(halves.back()));  // It rounds to −0, which is not below 0.
  }
}

TEST(DatapathDrain, RoundsBeforeTheResidualAndKeepsNan) {
  DatapathMemory sram;
  DatapathMemory sums;
  const isa::Drain drain{.shape = {3},
                         .accumulators = sums.add_row(fp32, {2049, kNan, -5}),
                         .output = sram.add_row(fp16, {0, 0, 0}),
                         .clamp = {.low = 0},
                         .residual = sram.add_row(fp16, {1, 1, 1})};
  execute(drain, sums.bytes, sram.bytes);
  // fp16 steps by 2 here: 2049 → 2048, twice. One rounding would give 2050.
  EXPECT_THAT(sram.row(drain.output, 3), ElementsAre(2048, IsNan(), 1));
}

TEST(DatapathDrain, KeepsInt32SumsExact) {
  DatapathMemory sram;
  DatapathMemory sums;
  const isa::Drain drain{.shape = {2},
                         .accumulators = sums.add_row(int32, {0x1p30, 0x1p31 - 1}),
                         .output = sram.add_row(int32, {0, 0}),
                         .bias = sram.add_values(int32, {1, 2})};
  execute(drain, sums.bytes, sram.bytes);
  EXPECT_THAT(sram.row(drain.output, 2), ElementsAre(0x1p30 + 1, -0x1p31 + 1));
}

TEST(DatapathDrain, AScaledTotalDoesNotWrap) {
  constexpr double kMost = 0x1p31 - 1;
  for (const Simd simd : supported_simds()) {
    DatapathMemory sram(0);
    DatapathMemory sums(0);
    const isa::Drain drain{
        .shape = {8},
        .accumulators = sums.add_row(int32, {1, -1, kMost, -kMost, 0x1p30, -1, 5, 0}),
        .output = sram.add_row(fp32, std::vector<double>(8)),
        .bias = sram.add_values(int32, {kMost, -0x1p31, kMost, -kMost, kMost, 0x1p24 + 1, -5, 0}),
        .scales = sram.add_values(fp32, std::vector(8, 0x1p-30))};
    execute(drain, sums.bytes, sram.bytes, simd);
    EXPECT_THAT(sram.row(drain.output, 8), ElementsAre(2, -2, 4, -4, 3, 0x1p-6, 0, 0));
  }
}

TEST(DatapathMap, GivesTheBitsOfNaiveLoops) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    DatapathMemory sram(seed);
    const Function function = sram.one_of({Function::copy, Function::clamp, Function::affine});
    isa::Map map{.function = function, .alpha = -1, .beta = 2.5, .shape = random_shape(sram)};
    for (int i = 0; i < arity(function); ++i) {
      map.inputs.push_back(random_operand(sram, map.shape, repeating));
    }
    map.output = random_result(sram, map.shape);
    DatapathMemory expected = sram;
    for_each_index(map.shape, [&](const Index& at) {
      float v = load(sram, map.inputs[0], at);
      if (function == Function::clamp) v = std::clamp(v, map.alpha, map.beta);
      if (function == Function::affine) {
        v = v * load(sram, map.inputs[1], at) + load(sram, map.inputs[2], at);
      }
      store(expected, map.output, at, v);
    });
    execute(map, sram.bytes);
    ASSERT_TRUE(sram.bytes == expected.bytes) << "seed " << seed;
  }
}

std::vector<double> binary(Function function, ElementType type, const std::vector<double>& x,
                           const std::vector<double>& y) {
  DatapathMemory sram;
  isa::Map map{.function = function,
               .shape = {std::ssize(x)},
               .inputs = {sram.add_row(type, x), sram.add_row(type, y)}};
  map.output = map.inputs[0];
  execute(map, sram.bytes);
  return sram.row(map.output, std::ssize(x));
}

TEST(DatapathMap, WorksInPlaceAndKeepsWideIntegersExact) {
  EXPECT_THAT(binary(Function::add, int32, {0x1p30}, {1}), ElementsAre(0x1p30 + 1));
  EXPECT_THAT(binary(Function::multiply, int64, {0x1p40 + 1}, {3}), ElementsAre(0x3p40 + 3));
  EXPECT_THAT(binary(Function::divide, fp16, {3, 1}, {2, 0}), ElementsAre(1.5, kInfinity));
}

TEST(DatapathMap, QuantisesToNearestEvenAndSaturates) {
  DatapathMemory sram;
  isa::Map map{.shape = {5},
               .inputs = {sram.add_row(fp32, {1, 3, -5, 1e30, -kInfinity})},
               .output = sram.add_row(int8, {0, 0, 0, 0, 0})};
  map.output.quantization = {.scale = 2, .zero_point = 1};
  execute(map, sram.bytes);
  // 0.5 → 0, 1.5 → 2 and −2.5 → −2, before the zero point.
  EXPECT_THAT(sram.row(map.output, 5), ElementsAre(1, 3, -1, 127, -128));
}

TEST(DatapathMap, APlainCopyMovesBitsUntouched) {
  // 0x7c01 is a signalling NaN, which a conversion would change.
  std::vector<std::byte> sram = {std::byte{0x01}, std::byte{0x7c}, {}, {}};
  execute(isa::Map{.shape = {1}, .inputs = {{0, fp16, {2}}}, .output = {2, fp16, {2}}}, sram);
  EXPECT_THAT(sram,
              ElementsAre(std::byte{0x01}, std::byte{0x7c}, std::byte{0x01}, std::byte{0x7c}));
}

Shape joined(Shape outer, const Shape& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

isa::Reduce random_reduce(DatapathMemory& sram) {
  isa::Reduce reduce{.reduction = sram.one_of({Reduction::sum, Reduction::max}),
                     .shape = {sram.pick(1, 3), sram.pick(1, 12)},
                     .window = {sram.pick(2, 3), sram.one_of({1, 3, 3, 20, 20, 400})},
                     .divisor = sram.one_of({1.0F, 9.0F})};
  reduce.input = random_operand(sram, joined(reduce.shape, reduce.window), repeating);
  reduce.output = random_result(sram, reduce.shape);
  return reduce;
}

TEST(DatapathReduce, GivesTheBitsOfNaiveLoops) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    DatapathMemory sram(seed);
    const isa::Reduce reduce = random_reduce(sram);
    const bool sums = reduce.reduction == Reduction::sum;
    DatapathMemory expected = sram;
    for_each_index(reduce.shape, [&](const Index& at) {
      float v = sums ? 0 : -std::numeric_limits<float>::infinity();
      for_each_index(reduce.window, [&](const Index& tap) {
        const float x = load(sram, reduce.input, joined(at, tap));
        v = sums ? v + x : std::max(v, x);
      });
      store(expected, reduce.output, at, v / reduce.divisor);
    });
    execute(reduce, sram.bytes);
    ASSERT_TRUE(sram.bytes == expected.bytes) << "seed " << seed;
  }
}

TEST(DatapathReduce, SplittingTheWindowChangesNoBit) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    DatapathMemory sram(seed);
    const isa::Reduce reduce = random_reduce(sram);
    isa::Reduce head = reduce;
    head.window[0] = 1;
    head.divisor = 1;
    head.output = sram.add_operand(fp32, reduce.shape, any_order);
    isa::Reduce tail = reduce;
    tail.window[0] -= 1;
    tail.input.address += reduce.input.pitches[reduce.shape.size()];
    tail.partial = head.output;
    execute(head, sram.bytes);
    std::vector<std::byte> whole = sram.bytes;
    execute(reduce, whole);
    execute(tail, sram.bytes);
    ASSERT_TRUE(sram.bytes == whole) << "seed " << seed;
  }
}

TEST(DatapathReduce, MaxKeepsNanWhereverItStands) {
  DatapathMemory sram;
  const int64_t input = sram.add_values(fp32, {kNan, 1, 1, kNan, -kInfinity, -kInfinity});
  const isa::Reduce reduce{.reduction = Reduction::max,
                           .shape = {3},
                           .window = {2},
                           .input = {input, fp32, {8, 4}},
                           .output = sram.add_row(fp32, {0, 0, 0})};
  execute(reduce, sram.bytes);
  EXPECT_THAT(sram.row(reduce.output, 3), ElementsAre(IsNan(), IsNan(), -kInfinity));
}

}  // namespace
}  // namespace stridesim::models
