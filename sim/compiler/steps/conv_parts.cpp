#include "compiler/steps/conv_parts.hpp"

namespace stridesim::compiler {

bool suits_limits(const ConvProblem& problem, const ReductionTile& tile,
                  const isa::Hardware& hardware) {
  if (problem.has_parts()) return product(tile.taps) == problem.taps() || product(tile.taps) == 1;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    const int64_t last_taps = (window.kernel - 1) % tile.taps[axis] + 1;
    if (window.stride > last_taps && tile.taps[axis] > hardware.window_limits().stride)
      return false;
  }
  return true;
}

isa::ConvAxis part_axis(const isa::ConvAxis& whole, const TapParts& parts, int64_t taps) {
  // A lone window has any stride, and this one leaves it no dilation.
  const int64_t stride = whole.outputs == 1 ? parts.period * whole.dilation : whole.stride;
  const auto [input_step, window] = parts.window_of({whole.kernel, stride, whole.dilation}, taps);
  return {whole.outputs, taps, window.stride, window.dilation, whole.pitch * input_step};
}

std::vector<isa::Conv> part_instructions(const ConvProblem& problem, const isa::Conv& tile) {
  PerPixelAxis<Window> held;
  for (std::size_t axis = 1; axis < kPixelAxes; ++axis)
    held[axis].kernel = tile.axes[axis - 1].kernel;
  const std::vector<KernelPart> parts = kernel_parts(held, problem.parts);
  const Split blocks{tile.channels, parts.size() > 1 ? tile.block : tile.channels};

  std::vector<isa::Conv> instructions;
  int64_t weights = tile.weights;
  for (int64_t block = 0; block < blocks.count(); ++block) {
    for (const KernelPart& part : parts) {
      isa::Conv conv = tile;
      conv.input += blocks[block].first * bytes_of(tile.input_type);
      conv.channels = blocks[block].count;
      conv.weights = weights;
      conv.accumulate = tile.accumulate || !instructions.empty();
      for (std::size_t axis = 1; axis < kPixelAxes; ++axis) {
        isa::ConvAxis& along = conv.axes[axis - 1];
        conv.input += part[axis].first * along.dilation * along.pitch;
        if (const auto& cut = problem.parts[axis]) along = part_axis(along, *cut, part[axis].count);
      }
      weights +=
          conv.taps() * conv.channels * conv.groups * conv.filters * bytes_of(tile.weight_type);
      instructions.push_back(conv);
    }
  }
  return instructions;
}

}  // namespace stridesim::compiler
