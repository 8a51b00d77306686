#include "compiler/conv/bands.hpp"

#include <algorithm>

#include "compiler/conv/emit.hpp"
#include "compiler/conv/input.hpp"
#include "compiler/conv/tile.hpp"

namespace stridesim::compiler {
namespace {

/// Room beside a band for the weights of one pass over the array's columns, and for results.
int64_t reserve_bytes(const ConvProblem& problem, const isa::Hardware& hardware) {
  const int64_t block_bytes = hardware.conv_rows * hardware.conv_cols * bytes_of(ElementType::fp32);
  const int64_t pass_bytes = problem.channels * problem.taps() * bytes_of(problem.weight_type) *
                             std::min(problem.filters, hardware.conv_cols);
  return 8 * block_bytes + std::min(pass_bytes, hardware.sram_bytes / 2);
}

InputTile input_of(const ConvProblem& problem, std::span<const Range> pixels) {
  PerPixelAxis<Range> taps;
  PerPixelAxis<bool> sliced{};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    taps[axis] = {0, problem.windows[axis].kernel};
    sliced[axis] = problem.windows[axis].has_large_stride() && problem.sampling != Sampling::dense;
  }
  return {problem, pixels, taps, {0, problem.input.shape[kChannelAxis]}, sliced};
}

/// The part of the problem that reads `staged`, which is padded and sliced already.
ConvProblem band_of(const ConvProblem& problem, std::span<const Range> pixels,
                    const InputTile& input, const View& staged) {
  ConvProblem band = problem;
  band.input = staged;

  if (problem.sampling != Sampling::dense) band.sampling = Sampling::none;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    band.windows[axis] = {problem.windows[axis].kernel, input.along(axis).stride,
                          input.along(axis).dilation};
    band.origin[axis] = pixels[axis].first;
    band.outputs[axis] = pixels[axis].count;
  }
  return band;
}

struct Bands {
  Shape outputs;  ///< Of each.
  std::shared_ptr<const Range> place;
};

/// None if even one window's input is too large to wait for.
std::optional<Bands> largest_bands(Assembler& assembler, const ConvProblem& problem) {
  for (const PerPixelAxis<int64_t>& size : pixel_tiles(problem)) {
    PerPixelAxis<Range> first;
    std::ranges::transform(size, first.begin(), [](int64_t count) { return Range{0, count}; });
    auto place = assembler.sram().keep(input_of(problem, first).bytes(),
                                       reserve_bytes(problem, assembler.hardware()));
    if (place) return Bands{{size.begin(), size.end()}, std::move(place)};
  }
  return std::nullopt;
}

}  // namespace

void emit_conv(Assembler& assembler, ConvPlanner& planner, const ConvProblem& problem,
               WeightLoader& weights) {
  const auto emit = [&](const ConvProblem& part) {
    emit_tiles(assembler, part, planner.plan(part, assembler.sram().working_bytes()), weights);
  };
  const std::optional<Bands> bands =
      assembler.hardware().conv_wait_for_input ? largest_bands(assembler, problem) : std::nullopt;
  if (!bands) return emit(problem);

  for_each_tile({problem.outputs.begin(), problem.outputs.end()}, bands->outputs,
                row_major(kPixelAxes), [&](const std::vector<Range>& pixels) {
                  const InputTile input = input_of(problem, pixels);
                  const View staged = input.buffered_at(bands->place->first);
                  input.fetch(assembler, staged);
                  emit(band_of(problem, pixels, input, staged));
                });
}

}  // namespace stridesim::compiler
