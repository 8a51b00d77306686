#include "tests/rtl/transfers.hpp"

#include <array>
#include <bit>

#include "models/rules/run_writer.hpp"

namespace stridesim::rtl {
namespace {

using isa::TransferAxis;

TransferAxis random_axis(std::mt19937& random, int64_t longest) {
  const int64_t size = between(random, 1, longest);
  const bool pads = between(random, 0, 1) == 1;
  const int64_t before = pads ? between(random, 0, 3) : 0;
  const int64_t padded = before + size + (pads ? between(random, 0, 3) : 0);
  TransferAxis axis{.first = -before, .size = size};
  if (between(random, 0, 3) > 0) {
    axis.kernel = between(random, 1, 3);
    axis.stride = axis.kernel + between(random, 1, 4);
    axis.dilation = between(random, 0, 2) == 0 ? between(random, 2, 3) : 1;
  }
  const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
  axis.count = axis.kernel * std::max<int64_t>(1, (padded - extent) / axis.stride + 1);
  return axis;
}

/// The fill value's bytes, repeated to the descriptor's width.
int64_t fill_of(const isa::Transfer& transfer) {
  std::array<std::byte, kFillBits / 8> pattern{};
  models::RunWriter(transfer).write({.bytes = pattern.size(), .pads = true}, nullptr,
                                    pattern.data());
  return std::bit_cast<std::uint32_t>(pattern);
}

}  // namespace

isa::Transfer random_load(std::mt19937& random, int64_t target) {
  constexpr std::array kTypes{ElementType::int8, ElementType::fp16, ElementType::fp32};
  constexpr std::array<int64_t, 3> kLongestAxis{400, 40, 12};
  isa::Transfer load{.type = kTypes.at(between(random, 0, 2)),
                     .source = between(random, 0, 2047),
                     .target = target + between(random, 0, 127),
                     .fill = static_cast<float>(between(random, -100, 100))};
  const int64_t rank = between(random, 1, 3);
  if (between(random, 0, 3) == 0) load.axes.push_back(TransferAxis::plain(2, 0, 0));
  for (int64_t i = 0; i < rank; ++i)
    load.axes.push_back(random_axis(random, kLongestAxis.at(rank - 1)));
  const int64_t channels = between(random, 1, int64_t{1} << between(random, 0, 7));
  load.axes.push_back({.count = channels, .size = channels + (between(random, 0, 3) == 0 ? 5 : 0)});

  int64_t source_bytes = bytes_of(load.type);
  int64_t target_bytes = source_bytes;
  for (auto axis = load.axes.rbegin(); axis != load.axes.rend(); ++axis) {
    axis->source_pitch = source_bytes;
    axis->target_pitch = target_bytes;
    source_bytes *= axis->size;
    target_bytes = target_bytes * axis->count + (between(random, 0, 5) == 0 ? 3 : 0);
  }
  const bool fits = load.source + source_bytes <= kSourceBytes &&
                    load.target + target_bytes <= target + kTargetBytes;
  return fits ? load : random_load(random, target);
}

Bits descriptor_of(const isa::Transfer& transfer) {
  const models::Walk walk = models::walk_of(transfer);
  const TransferAxis& run = walk.byte_axis;
  std::vector axes(walk.outer_axes.rbegin(), walk.outer_axes.rend());
  ensure(axes.size() <= kAxes, "the transfer has more axes than a descriptor");
  axes.resize(kAxes);

  int64_t source = walk.source + run.first;
  Shape counts{run.count / run.kernel};
  Pitches source_pitches{run.stride};
  Pitches target_pitches{run.kernel};
  Shape firsts, sizes, tap_jumps, window_jumps;
  for (const TransferAxis& axis : axes) {
    source += axis.first * axis.source_pitch;
    counts.insert(counts.end(), {axis.kernel, axis.count / axis.kernel});
    source_pitches.insert(source_pitches.end(),
                          {axis.dilation * axis.source_pitch, axis.stride * axis.source_pitch});
    target_pitches.insert(target_pitches.end(),
                          {axis.target_pitch, axis.kernel * axis.target_pitch});
    firsts.push_back(axis.first);
    sizes.push_back(axis.size);
    tap_jumps.push_back(axis.dilation);
    window_jumps.push_back(axis.stride - (axis.kernel - 1) * axis.dilation);
  }
  Bits bits;
  bits.add(fill_of(transfer), kFillBits).add(source, kAddressBits);
  bits.add({walk.target, run.kernel, run.first, run.size, run.stride}, kSramBits);
  bits.add(less_one(counts), kCountBits);
  bits.add(jumps_of(counts, source_pitches), kAddressBits);
  bits.add(jumps_of(counts, target_pitches), kSramBits);
  for (const Shape& field : {firsts, sizes, tap_jumps, window_jumps}) bits.add(field, kCountBits);
  return bits;
}

}  // namespace stridesim::rtl
