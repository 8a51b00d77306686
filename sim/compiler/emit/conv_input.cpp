#include "compiler/emit/conv_input.hpp"

#include <algorithm>
#include <utility>

namespace stridesim::compiler {

InputTile::InputTile(const ConvProblem& problem, std::span<const Range> pixels,
                     std::span<const Range> taps, Range channels, const PerPixelAxis<bool>& sliced)
    : problem_(problem), channels_(channels) {
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    windows_[axis] = window_tile(window, pixels[axis], taps[axis], sliced[axis]);

    next_first_[axis] = windows_[axis].read.first;
    if (taps[axis].end() < window.kernel) {
      next_first_[axis] += taps[axis].count * window.dilation;
    } else if (pixels[axis].end() < problem.outputs[axis]) {
      next_first_[axis] = pixels[axis].end() * window.stride - window.pad_before;
    }
  }
}

std::optional<InputLayout> InputTile::in_place() const {
  const View& input = problem_.input;
  if (!input.in_sram()) return std::nullopt;
  InputLayout layout{input.address + channels_.first * input.pitches[kChannelAxis]};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const AxisRead& read = windows_[axis].read;
    if (!read.is_plain(input.shape[axis])) return std::nullopt;
    layout.address += read.first * input.pitches[axis];
    layout.pitches[axis] = input.pitches[axis];
  }
  return layout;
}

InputLayout InputTile::layout_at(int64_t sram_address) const {
  InputLayout layout{sram_address};
  int64_t pitch = channels_.count * bytes_of(problem_.input.type);
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    layout.pitches[axis] = pitch;
    pitch *= windows_[axis].read.count;
  }
  return layout;
}

Shape InputTile::shape() const {
  Shape counts(kPixelAxes + 1, channels_.count);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) counts[axis] = windows_[axis].read.count;
  return counts;
}

View InputTile::buffered_at(int64_t sram_address) const {
  return View::packed(isa::Space::sram, sram_address, problem_.input.type, shape(),
                      pixels_then_channels());
}

void InputTile::fetch(Assembler& assembler, const View& buffer) const {
  TileRead read{.axes = std::vector<AxisRead>(kPixelAxes + 1, {channels_.first, channels_.count}),
                .fill = problem_.fill,
                .native_skip = problem_.sampling == Sampling::skip};
  std::ranges::transform(windows_, read.axes.begin(), &WindowTile::read);
  assembler.fetch(problem_.input, read, buffer, isa::Role::input);
  if (problem_.sampling == Sampling::dense && !problem_.input.in_sram()) {
    discard_gaps(assembler, std::move(read));
  }
}

// A dense engine cannot save traffic by where its tiles end. It reads on to the next tile, and
// drops those pixels, so they take no SRAM.
void InputTile::discard_gaps(Assembler& assembler, TileRead covered) const {
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    AxisRead& kept = covered.axes[axis];
    const int64_t end = kept.first + kept.count;
    const int64_t next = std::min(next_first_[axis], problem_.input.shape[axis]);
    if (next <= end) continue;
    TileRead gap = covered;
    gap.axes[axis] = {end, next - end};
    assembler.discard(problem_.input, gap);
    kept.count = next - kept.first;
  }
}

}  // namespace stridesim::compiler
