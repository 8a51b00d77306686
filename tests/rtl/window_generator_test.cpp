// The window generator's RTL beside the definition of a window, and the cycles of a `lines` engine.

#include <VLimitedDense.h>
#include <VLimitedSkip.h>
#include <VLinesDense.h>
#include <VLinesNone.h>
#include <VLinesSkip.h>
#include <VPointwiseLines.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/strided.hpp"
#include "isa/cost/cost.hpp"
#include "isa/cost/lines.hpp"
#include "tests/rtl/bench.hpp"
#include "tests/rtl/transfers.hpp"

namespace stridesim::rtl {
namespace {

using isa::LargeStride;
using Elements = std::vector<std::uint8_t>;

constexpr int64_t kRows = 18;  // As CMakeLists.txt gives it.

/// Each with its elements in the order of window_register.sv.
std::vector<Elements> windows_by_formula(const isa::Conv& conv) {
  const auto& [d, h, w] = conv.axes;
  const Shape outputs{conv.batch, d.outputs, h.outputs, w.outputs};
  const Shape taps{w.kernel, h.kernel, conv.channels};
  std::vector<Elements> windows;
  Shape at(outputs.size());
  do {
    Elements& window = windows.emplace_back();
    Shape tap(taps.size());
    do {
      const int64_t x = at[3] * w.stride + (w.kernel - 1 - tap[0]) * w.dilation;
      const int64_t y = at[2] * h.stride + (h.kernel - 1 - tap[1]) * h.dilation;
      window.push_back(BenchMemory::byte_at(conv.input + at[0] * conv.batch_pitch +
                                            at[1] * d.stride * d.pitch + y * h.pitch + x * w.pitch +
                                            tap[2]));
    } while (next_index(tap, taps));
  } while (next_index(at, outputs));
  return windows;
}

/// One phase of an axis, or one strip of that, as the RTL is told it.
struct Stretch {
  int64_t offset = 0;  ///< Of its first pixel, in bytes.
  Shape counts;        ///< Of the loop of taps, and of the loop around it.
  Pitches pitches;
  int64_t lead = 0;
  int64_t step = 1;  ///< The pixels that stream from one window to the next.
};

/// No stretch has more than `most_pixels` after its lead.
std::vector<Stretch> stretches_of(const isa::ConvAxis& axis, int64_t most_pixels, bool skips) {
  const bool samples = skips && axis.stride > axis.kernel;
  const int64_t spacing = axis.kernel > 1 ? axis.dilation : 1;
  const int64_t phases = samples ? 1 : std::lcm(axis.stride, spacing) / axis.stride;
  const int64_t step = samples ? axis.kernel : phases * axis.stride / spacing;
  const int64_t most_windows = (most_pixels - axis.kernel) / step + 1;
  std::vector<Stretch> stretches;
  for (int64_t phase = 0; phase < phases; ++phase) {
    for (int64_t first = phase; first < axis.outputs; first += phases * most_windows) {
      const int64_t windows = std::min(most_windows, ceil_div(axis.outputs - first, phases));
      const int64_t lead = first == phase ? axis.lead : std::max<int64_t>(step - axis.kernel, 0);
      stretches.push_back(
          {.offset = (first * axis.stride - lead * spacing) * axis.pitch,
           .counts = samples ? Shape{axis.kernel, windows}
                             : Shape{1, lead + (windows - 1) * step + axis.kernel},
           .pitches = {spacing * axis.pitch, (samples ? axis.stride : spacing) * axis.pitch},
           .lead = lead,
           .step = step});
    }
  }
  return stretches;
}

struct Streamed {
  std::vector<Elements> windows;
  int64_t cycles = 0;  ///< Without those in which a walk starts or the array refuses a window.
};

/// Plays the sequencer, the SRAM, the line buffers and the array.
template <class Module>
class LineBench {
 public:
  LineBench(int64_t line_pixels, bool skips) : lines_(line_pixels), skips_(skips) {
    reset(module_);
  }

  /// Strips and phases differ in length, so each is a walk of its own.
  Streamed run(isa::Conv conv) {
    auto& [d, h, w] = conv.axes;
    const std::vector strips = stretches_of(w, std::ssize(lines_), skips_);
    const bool is_one_image =
        conv.batch * d.outputs * strips.size() == 1 && h.stride % h.dilation == 0;
    if (!is_one_image) h.lead = std::max<int64_t>(h.lead, 0);
    Streamed streamed;
    for (const Stretch& down : stretches_of(h, kLongest, skips_)) {
      for (const Stretch& across : strips) {
        start(conv, down, across);
        while (module_.walk_valid || module_.window_valid) cycle(conv, streamed);
      }
    }
    return streamed;
  }

 private:
  static constexpr int64_t kLongest = 1 << kCountBits;

  void start(const isa::Conv& conv, const Stretch& down, const Stretch& across) {
    const auto& [d, h, w] = conv.axes;
    Shape counts{across.counts[0], across.counts[1], down.counts[0],
                 down.counts[1],   d.outputs,        conv.batch};
    Pitches pitches{across.pitches[0], across.pitches[1],  down.pitches[0],
                    down.pitches[1],   d.stride * d.pitch, conv.batch_pitch};
    counts.resize(kLineLoops, 1);
    pitches.resize(kLineLoops);
    Bits().add(less_one(counts), kCountBits).drive(module_.last_turns);
    Bits().add(jumps_of(counts, pitches), kSramBits).drive(module_.jumps);
    Bits()
        .add(less_one({across.lead + w.kernel, down.lead + h.kernel}), kCountBits)
        .drive(module_.first_waits);
    Bits().add(less_one({across.step, down.step}), kCountBits).drive(module_.waits);
    module_.first_address = conv.input + down.offset + across.offset;
    module_.first_column = -across.lead;
    module_.pixel_elements = conv.channels;
    module_.column_elements = h.kernel * conv.channels;
    module_.walk_valid = 1;
    module_.eval();
    tick(module_);
  }

  void cycle(const isa::Conv& conv, Streamed& streamed) {
    const int64_t height = conv.axes[1].kernel;
    const auto column = static_cast<std::int16_t>(module_.line_address);
    module_.window_ready = between(random_, 0, 3) > 0;
    Elements pixel;
    for (int64_t i = 0; i < conv.channels; ++i)
      pixel.push_back(BenchMemory::byte_at(module_.pixel_address + i));
    drive(module_.pixel, pixel);
    drive(module_.line_read, module_.walk_valid && column >= 0 ? lines_.at(column) : Elements());
    module_.eval();
    if (module_.step && column >= 0)
      lines_.at(column) = lowest(module_.line_write, (height - 1) * conv.channels);
    if (module_.window_valid && module_.window_ready)
      streamed.windows.push_back(lowest(module_.window, conv.taps() * conv.channels));
    if (module_.walk_valid && (module_.window_ready || !module_.window_valid)) ++streamed.cycles;
    ensure(streamed.cycles < 1'000'000, "the RTL hangs");
    const bool ends = module_.walk_ready;
    tick(module_);
    if (ends) module_.walk_valid = 0;
  }

  /// The rest of the port gets noise.
  template <class Port>
  void drive(Port& port, const Elements& elements) {
    Bits bits;
    for (int64_t i = 0; i < kRows; ++i)
      bits.add(i < std::ssize(elements) ? elements[i] : between(random_, 0, 255), 8);
    bits.drive(port);
  }

  template <class Port>
  static Elements lowest(const Port& port, int64_t count) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&port);
    return {bytes, bytes + count};
  }

  Module module_;
  std::vector<Elements> lines_;
  bool skips_;
  std::mt19937 random_{1};
};

/// Checks the windows, and the model's cycles. Returns the cycles.
template <class Module>
int64_t stream(const isa::Conv& conv, LargeStride large_stride, int64_t line_pixels) {
  const isa::ConvAxis& height = conv.axes[1];
  LineBench<Module> bench(line_pixels, large_stride == LargeStride::skip);
  if (height.lead < 0) {
    isa::Conv tile_above = conv;
    tile_above.input -= height.outputs * height.stride * height.pitch;
    tile_above.axes[1].lead = 0;
    bench.run(tile_above);
  }
  Streamed streamed = bench.run(conv);
  std::vector<Elements> expected = windows_by_formula(conv);
  // Strips and phases change the order.
  std::ranges::sort(streamed.windows);
  std::ranges::sort(expected);
  EXPECT_TRUE(streamed.windows == expected);

  isa::Hardware hardware;
  hardware.conv_input = isa::InputKind::lines;
  hardware.conv_rows = kRows;
  hardware.conv_large_stride = large_stride;
  hardware.conv_line_bytes = line_pixels * (height.kernel - 1) * conv.channels;
  hardware.conv_startup_cycles = hardware.conv_weight_load_cycles = 0;
  EXPECT_EQ(isa::demand(conv, hardware).cycles, streamed.cycles);
  return streamed.cycles;
}

isa::Conv conv_of(const isa::ConvAxis& height, const isa::ConvAxis& width, int64_t channels) {
  isa::Conv conv{.input_type = ElementType::int8,
                 .weight_type = ElementType::int8,
                 .input = 1 << 22,
                 .batch_pitch = 70'001,
                 .axes = {isa::ConvAxis{.pitch = 30'011}, height, width},
                 .channels = channels};
  conv.axes[1].pitch = 4099;
  conv.axes[2].pitch = channels;
  return conv;
}

isa::ConvAxis random_conv_axis(std::mt19937& random, LargeStride large_stride) {
  isa::ConvAxis axis{.outputs = between(random, 1, 6), .kernel = between(random, 1, 4)};
  const bool is_large = large_stride != LargeStride::none && between(random, 0, 1) == 1;
  // A few are beyond the counters of the other builds.
  const int64_t gap = between(random, 0, 9) == 0 ? 33 : between(random, 1, 3);
  axis.stride = is_large ? axis.kernel + gap : between(random, 1, axis.kernel);
  if (between(random, 0, 2) == 0) axis.dilation = between(random, 2, 4);
  const int64_t lead = isa::lead_between_tiles(axis);
  const bool may_resume = lead > 0 ? large_stride == LargeStride::dense : !is_large;
  if (may_resume && between(random, 0, 1) == 1) axis.lead = lead;
  return axis;
}

isa::ConvAxis axis_within(const WindowLimits& limits, std::mt19937& random,
                          LargeStride large_stride) {
  while (true) {
    const isa::ConvAxis axis = random_conv_axis(random, large_stride);
    if (limits.admit({axis.kernel, axis.stride, axis.dilation})) return axis;
  }
}

template <class Module>
void stream_random_convs(LargeStride large_stride, const WindowLimits& limits = {}) {
  constexpr int64_t kLongLine = 256;
  for (std::uint32_t seed = 1; seed <= 150; ++seed) {
    std::mt19937 random(seed);
    const isa::ConvAxis height = axis_within(limits, random, large_stride);
    isa::ConvAxis width = axis_within(limits, random, large_stride);
    width.lead = std::max<int64_t>(width.lead, 0);
    isa::Conv conv =
        conv_of(height, width, between(random, 1, kRows / (height.kernel * width.kernel)));
    if (between(random, 0, 3) == 0) {
      conv.batch = between(random, 1, 2);
      conv.axes[0].outputs = between(random, 1, 2);
    }
    const bool is_cut = height.kernel > 1 && between(random, 0, 1) == 1;
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    stream<Module>(conv, large_stride, is_cut ? width.kernel + between(random, 0, 6) : kLongLine);
  }
}

TEST(WindowGenerator, EachBuildGivesTheWindowsInTheModelsCycles) {
  stream_random_convs<VLinesNone>(LargeStride::none);
  stream_random_convs<VLinesDense>(LargeStride::dense);
  stream_random_convs<VLinesSkip>(LargeStride::skip);
}

TEST(WindowGenerator, LimitedBuildsDoTheSameWithinTheirLimits) {
  stream_random_convs<VPointwiseLines>(LargeStride::none, {.kernel = 1});
  stream_random_convs<VLimitedDense>(LargeStride::dense, {.stride = 4, .kernel = 2, .dilation = 1});
  stream_random_convs<VLimitedSkip>(LargeStride::skip, {.stride = 3, .kernel = 3});
}

TEST(WindowGenerator, SkippedPixelsCostCyclesUnlessSlicedOrSkipped) {
  // 14 windows of 3 at stride 4 span 55 pixels, and a tile that follows another streams one more.
  const isa::ConvAxis strided{.outputs = 14, .kernel = 3, .stride = 4};
  const isa::ConvAxis following{.outputs = 14, .kernel = 3, .stride = 4, .lead = 1};
  const isa::ConvAxis sliced{.outputs = 14, .kernel = 3, .stride = 3};
  EXPECT_EQ(stream<VLinesDense>(conv_of(strided, strided, 2), LargeStride::dense, 56), 55 * 55);
  EXPECT_EQ(stream<VLinesDense>(conv_of(following, following, 2), LargeStride::dense, 56), 56 * 56);
  EXPECT_EQ(stream<VLinesNone>(conv_of(sliced, sliced, 2), LargeStride::none, 56), 42 * 42);
  EXPECT_EQ(stream<VLinesSkip>(conv_of(strided, strided, 2), LargeStride::skip, 56), 42 * 42);
}

TEST(WindowGenerator, KeptRowsAreNotStreamedAgainAndTheHalosOfStripsAre) {
  const isa::ConvAxis plain{.outputs = 8, .kernel = 3};
  const isa::ConvAxis resumed{.outputs = 8, .kernel = 3, .lead = -2};
  EXPECT_EQ(stream<VLinesNone>(conv_of(resumed, plain, 2), LargeStride::none, 10), 8 * 10);
  // Lines of 6 pixels hold 4 windows, so there are two strips, and no rows are kept.
  EXPECT_EQ(stream<VLinesNone>(conv_of(resumed, plain, 2), LargeStride::none, 6), 10 * 2 * 6);
}

}  // namespace
}  // namespace stridesim::rtl
