#include <VAddresses.h>
#include <VLimitedAddresses.h>
#include <gtest/gtest.h>

#include "base/strided.hpp"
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

template <class Module>
Shape addresses_from(const isa::Conv& conv, std::mt19937& random) {
  const auto& [d, h, w] = conv.axes;
  const Shape counts{w.outputs, h.outputs, d.outputs, conv.batch,
                     w.kernel,  h.kernel,  d.kernel,  kBlocks};
  const Pitches pitches{w.stride * w.pitch,   h.stride * h.pitch,   d.stride * d.pitch,
                        conv.batch_pitch,     w.dilation * w.pitch, h.dilation * h.pitch,
                        d.dilation * d.pitch, kBlockBytes};
  Module module;
  reset(module);
  module.walk_valid = 1;
  module.first_address = conv.input;
  Bits().add(less_one(counts), kCountBits).drive(module.last_turns);
  Bits().add(jumps_of(counts, pitches), kSramBits).drive(module.jumps);

  Shape addresses;
  for (int64_t cycle = 0; std::ssize(addresses) <= element_count(counts); ++cycle, tick(module)) {
    module.ready = between(random, 0, 3) > 0;
    module.eval();
    ensure(module.valid || cycle == 0, "after its first cycle it has an address in every one");
    if (module.valid && module.ready) addresses.push_back(module.address);
    if (module.walk_ready) break;
  }
  return addresses;
}

TEST(InputAddresses, AreTheFormulasAtAnyStride) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const isa::Conv conv = random_conv(random);
    const Shape expected = addresses_by_formula(conv);
    EXPECT_EQ(addresses_from<VAddresses>(conv, random), expected);
    EXPECT_EQ(addresses_from<VLimitedAddresses>(conv, random), expected);  // For kernels up to 3.
  }
}

}  // namespace
}  // namespace stridesim::rtl
