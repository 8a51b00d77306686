#include "compiler/conv/input.hpp"

#include <algorithm>

namespace stridesim::compiler {

InputTile::InputTile(const ConvProblem& problem, std::span<const Range> pixels,
                     std::span<const Range> taps, Range channels, const PerPixelAxis<bool>& sliced)
    : problem_(problem),
      read_{.fill = problem.fill, .native_skip = problem.sampling == Sampling::skip} {
  read_.axes.reserve(kPixelAxes + 1);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    windows_[axis] = window_tile(window, pixels[axis], taps[axis], sliced[axis]);
    read_.axes.push_back(windows_[axis].read);

    next_first_[axis] = windows_[axis].read.first;
    if (taps[axis].end() < window.kernel) {
      next_first_[axis] += taps[axis].count * window.dilation;
    } else if (pixels[axis].end() < problem.outputs[axis]) {
      next_first_[axis] = pixels[axis].end() * window.stride - window.pad_before;
    }
  }
  read_.axes.push_back({channels.first, channels.count});
}

std::optional<View> InputTile::in_place() const {
  return problem_.input.in_sram() ? read_.in_place(problem_.input) : std::nullopt;
}

int64_t InputTile::bytes() const {
  return saturating_mul(element_count(read_.shape()), bytes_of(problem_.input.type));
}

View InputTile::buffered_at(int64_t sram_address) const {
  return View::packed(isa::Space::sram, sram_address, problem_.input.type, read_.shape(),
                      row_major(kPixelAxes + 1));
}

void InputTile::fetch(Assembler& assembler, const View& buffer) const {
  assembler.fetch(problem_.input, read_, buffer, isa::Role::input);
  if (problem_.sampling == Sampling::dense && !problem_.input.in_sram()) discard_gaps(assembler);
}

// A dense engine cannot save traffic by where its tiles end. It reads on to the next tile, and
// drops those pixels, so they take no SRAM.
void InputTile::discard_gaps(Assembler& assembler) const {
  TileRead covered = read_;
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
