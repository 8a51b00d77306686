#include "compiler/steps/wrapped_tiles.hpp"

namespace stridesim::compiler {
namespace {

bool has_even_pixels(const View& result, const ConvProblem& part) {
  int64_t pitch = result.pitches[kWidthAxis];
  for (std::size_t axis = kPixelAxes; axis-- > 0; pitch *= part.outputs[axis]) {
    if (part.outputs[axis] > 1 && result.pitches[axis] != pitch) return false;
  }
  return true;
}

void line_up(View& result, const ConvProblem& part) {
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    result.address += part.origin[axis] * result.pitches[axis];
    result.shape[axis] = axis == kWidthAxis ? part.pixels() : 1;
  }
}

}  // namespace

bool may_wrap(const ConvProblem& part, const isa::Hardware& hardware) {
  return hardware.conv_tiles_cross_rows && !hardware.streams_lines() && !part.keeps_weights &&
         !part.is_part && part.outputs.back() > 1 && part.pixels() > part.outputs.back() &&
         product(part.keep_every) == 1 &&
         input_tile_bytes(part, band_tile(part, part.outputs), hardware) == 0 &&
         has_even_pixels(part.output, part) &&
         (!part.residual || has_even_pixels(*part.residual, part));
}

ConvProblem in_one_row(ConvProblem part) {
  line_up(part.output, part);
  if (part.residual) line_up(*part.residual, part);
  part.outputs = {1, 1, 1, part.pixels()};
  part.origin = {};
  return part;
}

Wrapped wrapped(const ConvProblem& part, Range positions) {
  Wrapped around{.first_pixel = positions.first};
  int64_t inner_pixels = part.pixels();
  bool is_open = false;  // An outer axis has several positions, so the rest are whole.
  for (const int64_t outputs : part.outputs) {
    inner_pixels /= outputs;
    const int64_t first = around.first_pixel / inner_pixels;
    const int64_t last = (around.first_pixel + positions.count - 1) / inner_pixels;
    around.box.push_back(is_open ? Range{0, outputs} : Range{first, last - first + 1});
    if (!is_open) around.first_pixel -= first * inner_pixels;
    is_open = is_open || last > first;
  }
  return around;
}

}  // namespace stridesim::compiler
