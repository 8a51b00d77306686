#include <VDense.h>
#include <VNoLargeStride.h>
#include <VSkip.h>
#include <gmock/gmock.h>

#include <optional>
#include <tuple>

#include "base/strided.hpp"
#include "models/rules/request_stream.hpp"
#include "tests/rtl/transfers.hpp"

namespace stridesim::rtl {
namespace {

constexpr int64_t kBlocks = 2;
constexpr int64_t kBlockBytes = 64;

isa::Conv random_conv(std::mt19937& random) {
  isa::Conv conv{.input = between(random, 0, 999),
                 .batch = between(random, 1, 2),
                 .batch_pitch = between(random, 0, 9999)};
  for (isa::ConvAxis& axis : conv.axes) {
    axis = {between(random, 1, 3), between(random, 1, 4), between(random, 1, 3),
            between(random, 1, 3), between(random, 0, 9999)};
  }
  return conv;
}

/// Each pass holds one tap of one block of channels, and every pixel streams through it.
Shape addresses_by_formula(const isa::Conv& conv) {
  const auto& [d, h, w] = conv.axes;
  const Shape loops{kBlocks,    d.kernel,  h.kernel,  w.kernel,
                    conv.batch, d.outputs, h.outputs, w.outputs};
  Shape addresses;
  Shape at(loops.size());
  do {
    int64_t address = conv.input + at[0] * kBlockBytes + at[4] * conv.batch_pitch;
    for (std::size_t i = 0; i < conv.axes.size(); ++i) {
      const isa::ConvAxis& axis = conv.axes.at(i);
      address += (at[5 + i] * axis.stride + at[1 + i] * axis.dilation) * axis.pitch;
    }
    addresses.push_back(address);
  } while (next_index(at, loops));
  return addresses;
}

/// None if it faults.
template <class Module>
std::optional<Shape> addresses_from(const isa::Conv& conv, std::mt19937& random) {
  const auto& [d, h, w] = conv.axes;
  const Shape counts{w.outputs, h.outputs, d.outputs, conv.batch,
                     w.kernel,  h.kernel,  d.kernel,  kBlocks};
  const Pitches pitches{w.stride * w.pitch,   h.stride * h.pitch,   d.stride * d.pitch,
                        conv.batch_pitch,     w.dilation * w.pitch, h.dilation * h.pitch,
                        d.dilation * d.pitch, kBlockBytes};
  Module module;
  reset(module);
  module.conv_valid = 1;
  module.first_address = conv.input;
  Bits().add(less_one(counts), kCountBits).drive(module.last_turns);
  Bits().add(jumps_of(counts, pitches), kSramBits).drive(module.jumps);
  Bits().add(less_one({w.stride, h.stride, d.stride}), kCountBits).drive(module.strides_less_one);

  Shape addresses;
  for (int64_t cycle = 0; std::ssize(addresses) <= element_count(counts); ++cycle, tick(module)) {
    module.ready = between(random, 0, 3) > 0;
    module.eval();
    if (module.fault) return std::nullopt;
    ensure(module.valid || cycle == 0, "after its first cycle it has an address in every one");
    if (module.valid && module.ready) addresses.push_back(module.address);
    if (module.conv_ready) break;
  }
  return addresses;
}

TEST(EngineInput, EachBuildGivesTheFormulasAddressesOrFaults) {
  std::mt19937 random(1);
  int faults = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const isa::Conv conv = random_conv(random);
    const std::optional expected = addresses_by_formula(conv);
    const bool has_large_stride = std::ranges::any_of(
        conv.axes, [](const isa::ConvAxis& axis) { return axis.stride > axis.kernel; });
    faults += has_large_stride ? 1 : 0;
    EXPECT_EQ(addresses_from<VNoLargeStride>(conv, random),
              has_large_stride ? std::nullopt : expected);
    EXPECT_EQ(addresses_from<VDense>(conv, random), expected);
    EXPECT_EQ(addresses_from<VSkip>(conv, random), expected);
  }
  EXPECT_THAT(faults, testing::AllOf(testing::Gt(20), testing::Lt(80)));
}

/// The source, which is 0 for padding, then the target, the bytes and whether it pads.
using RunFields = std::tuple<int64_t, int64_t, int64_t, bool>;

std::vector<RunFields> runs_of_model(const isa::Transfer& load) {
  const isa::Hardware hardware;
  models::RequestStream stream(hardware);
  std::vector<RunFields> all;
  for (stream.open(load, 0); !stream.empty();) {
    std::vector<models::Run> runs;
    models::Request request;
    stream.take(request, &runs);
    for (const models::Run& run : runs) {
      all.emplace_back(run.pads ? 0 : request.address + run.source, run.target, run.bytes,
                       run.pads);
    }
  }
  return all;
}

TEST(EngineInput, TheSkippingBuildGivesTheModelsRunsOneACycle) {
  std::mt19937 random(1);
  VSkip module;
  reset(module);
  module.descriptor_valid = module.run_ready = 1;
  for (int trial = 0; trial < 100; ++trial) {
    const isa::Transfer load = random_load(random, 0);
    descriptor_of(load).drive(module.descriptor);
    module.eval();
    const std::vector<RunFields> runs = runs_of_model(load);
    for (const RunFields& run : runs) {
      tick(module);
      module.eval();
      ASSERT_TRUE(module.run_valid);
      ASSERT_EQ(RunFields(module.run_pads ? 0 : module.run_source, module.run_target,
                          module.run_bytes, module.run_pads),
                run);
      ASSERT_EQ(module.descriptor_ready == 1, &run == &runs.back());
    }
    tick(module);
  }
}

}  // namespace
}  // namespace stridesim::rtl
