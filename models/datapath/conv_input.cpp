#include "models/datapath/conv_input.hpp"

#include <algorithm>
#include <cstring>

#include "base/strided.hpp"
#include "models/datapath/kernels.hpp"

namespace stridesim::models {
namespace {

// The input pixels that are worth widening, packed. Target pitches count those pixels.
struct Gathering {
  StridedCopy kept;     // From SRAM.
  StridedCopy outputs;  // To the first pixel of each window.
  StridedCopy taps;     // From there to each tap.
  int64_t pixels = 1;
};

// An axis keeps its whole extent or each window's taps, whichever is less.
Gathering plan_gathering(const isa::Conv& conv) {
  Gathering plan;
  const auto keep = [&](int64_t count, int64_t pitch) {
    plan.kept.levels.push_back({count, pitch, plan.pixels});
    plan.pixels *= count;
  };
  for (auto axis = conv.axes.rbegin(); axis != conv.axes.rend(); ++axis) {
    const int64_t extent =
        (axis->outputs - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
    const bool whole = extent <= axis->outputs * axis->kernel;
    // A stride or dilation that is never taken may be too large to multiply.
    const int64_t stride = axis->outputs > 1 ? axis->stride : 0;
    const int64_t dilation = axis->kernel > 1 ? axis->dilation : 0;
    plan.outputs.levels.push_back(
        {axis->outputs, 0, plan.pixels * (whole ? stride : axis->kernel)});
    plan.taps.levels.push_back({axis->kernel, 0, plan.pixels * (whole ? dilation : 1)});
    if (whole) {
      keep(extent, axis->pitch);
    } else {
      keep(axis->kernel, axis->pitch * dilation);
      keep(axis->outputs, axis->pitch * stride);
    }
  }
  plan.outputs.levels.push_back({conv.batch, 0, plan.pixels});
  keep(conv.batch, conv.batch_pitch);
  for (StridedCopy* loops : {&plan.kept, &plan.outputs, &plan.taps}) {
    std::reverse(loops->levels.begin(), loops->levels.end());
  }
  return plan;
}

template <class Stored>
void widen_integers(const std::byte* from, std::byte* to, int64_t count, int64_t zero_point) {
  for (int64_t i = 0; i < count; ++i) {
    const auto word = static_cast<std::uint32_t>(static_cast<Stored>(from[i]) - zero_point);
    std::memcpy(to + i * kWordBytes, &word, kWordBytes);
  }
}

void widen(const isa::Conv& conv, ConstBytes sram, StridedCopy kept, std::byte* words) {
  const int64_t element_bytes = bytes_of(conv.input_type);
  kept.run_bytes = conv.groups * conv.channels * element_bytes;
  for (Level& level : kept.levels) level.target_pitch *= kept.run_bytes;
  kept = simplified(std::move(kept));
  const int64_t count = kept.run_bytes / element_bytes;
  const int64_t growth = kWordBytes / element_bytes;
  for_each_run(kept, [&](int64_t source, int64_t target) {
    const std::byte* from = sram.data() + conv.input + source;
    std::byte* to = words + target * growth;
    if (conv.input_type == ElementType::int8) {
      widen_integers<std::int8_t>(from, to, count, conv.input_zero_point);
    } else if (conv.input_type == ElementType::uint8) {
      widen_integers<std::uint8_t>(from, to, count, conv.input_zero_point);
    } else {
      convert(from, conv.input_type, to, ElementType::fp32, count);
    }
  });
}

// [pixel][group][channel] → [pixel][channel][group][filter]
void spread(const isa::Conv& conv, int64_t pixels, const std::byte* from, std::byte* to) {
  const Shape shape = {pixels, conv.channels, conv.groups, conv.filters};
  const int64_t group_bytes = conv.channels * kWordBytes;
  const Pitches source = {conv.groups * group_bytes, kWordBytes, group_bytes, 0};
  perform(copy_between(shape, kWordBytes, source, dense_pitches(shape, kWordBytes)), from, to);
}

}  // namespace

void ConvInput::load(const isa::Conv& conv, ConstBytes sram, bool per_lane, int64_t spare_words) {
  const Gathering plan = plan_gathering(conv);
  int64_t pixel_words = conv.groups * conv.channels;
  std::byte* widened = widened_.reserve((plan.pixels * pixel_words + spare_words) * kWordBytes);
  widen(conv, sram, plan.kept, widened);
  words_ = widened;
  if (per_lane && conv.channels * conv.filters > 1) {
    pixel_words *= conv.filters;
    std::byte* repeated = spread_.reserve((plan.pixels * pixel_words + spare_words) * kWordBytes);
    spread(conv, plan.pixels, widened, repeated);
    words_ = repeated;
  }

  pixel_offsets_.clear();
  for_each_run(plan.outputs, [&](int64_t /*source*/, int64_t pixel) {
    pixel_offsets_.push_back(pixel * pixel_words);
  });

  const int64_t channel_words = per_lane ? conv.groups * conv.filters : 1;
  step_offsets_.resize(conv.taps() * conv.channels);
  auto step = step_offsets_.begin();
  for (int64_t first = 0; first < conv.channels; first += conv.block) {
    const int64_t end = std::min(first + conv.block, conv.channels);
    for_each_run(plan.taps, [&](int64_t /*source*/, int64_t tap) {
      for (int64_t c = first; c < end; ++c) *step++ = tap * pixel_words + c * channel_words;
    });
  }
}

}  // namespace stridesim::models
