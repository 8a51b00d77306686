#include "compiler/steps/resample.hpp"

#include <cmath>
#include <utility>

namespace stridesim::compiler {
namespace {

bool only_picks(const ResampleWork& work) {
  return !work.stages[0].weights && work.input.type == work.output.type;
}

bool reorders(const ResampleWork& work) {
  return innermost_axis(work.input) != innermost_axis(work.output);
}

}  // namespace

ResampleWork::Stage stage_of(std::shared_ptr<const graph::Filter> filter,
                             const std::optional<View>& weights) {
  const std::vector<int64_t>& firsts = filter->firsts;
  const double slope = static_cast<double>(firsts.back() - firsts.front()) /
                       static_cast<double>(std::max<int64_t>(filter->outputs() - 1, 1));
  double low = 0;
  double high = 0;
  for (int64_t output = 0; output < filter->outputs(); ++output) {
    const double offset =
        static_cast<double>(firsts[output] - firsts.front()) - slope * static_cast<double>(output);
    low = std::min(low, offset);
    high = std::max(high, offset);
  }
  constexpr double kRoundoff = 1e-3;  // Far above a double's, at any position.
  const Shape shape{filter->outputs(), filter->taps};
  return {std::move(filter), weights ? weights->reshaped(shape) : std::nullopt, std::abs(slope),
          high - low + kRoundoff};
}

bool skips_lines(const ResampleWork& work, const isa::Hardware& hardware) {
  const ResampleWork::Stage& first = work.stages[0];
  return only_picks(work) && !reorders(work) && first.slope > 1 &&
         work.input.pitches[first.filter->axis] >= hardware.line_bytes();
}

bool prefers_moves(const ResampleWork& work, const isa::Hardware& hardware) {
  if (!only_picks(work)) return false;
  const AxisOrder order = work.output.order();
  Shape made = work.input.shape;
  double move_cycles = 0;
  double vector_cycles = 0;
  for (const ResampleWork::Stage& stage : work.stages) {
    made[stage.filter->axis] = stage.filter->outputs();
    int64_t run = 1;
    for (auto axis = order.rbegin(); *axis != stage.filter->axis; ++axis) run *= made[*axis];
    if (reorders(work) && &stage == &work.stages.front()) run = 1;
    const double elements = as_real(element_count(made));
    move_cycles +=
        std::max(elements * as_real(bytes_of(work.input.type)) / hardware.pad_bytes_per_cycle,
                 elements / as_real(run) / as_real(hardware.dma_runs_per_cycle));
    vector_cycles += elements / as_real(hardware.vector_lanes);
  }
  return move_cycles <= vector_cycles;
}

Range positions_under(const graph::Filter& filter, Range outputs, Range taps) {
  int64_t first = filter.length;
  int64_t last = 0;
  for (int64_t output = outputs.first; output < outputs.end(); ++output) {
    first = std::min(first, filter.position(output, taps.first));
    last = std::max(last, filter.position(output, taps.end() - 1));
  }
  return {first, last - first + 1};
}

Shape source_shape(const ResampleWork& work, const StreamTile& tile, std::size_t stage) {
  Shape shape = tile.outputs;
  for (const ResampleWork::Stage& later : std::span(work.stages).subspan(stage)) {
    const int64_t axis = later.filter->axis;
    const auto apart = static_cast<double>(shape[axis] - 1);
    const int64_t travel = apart > 0 ? static_cast<int64_t>(apart * later.slope + later.jitter) : 0;
    shape[axis] = std::min(travel + tile.taps[axis], later.filter->length);
  }
  return shape;
}

std::vector<Stretch> stretches_of(const graph::Filter& filter, Range outputs, int64_t tap,
                                  int64_t origin) {
  std::vector<int64_t> positions(outputs.count);
  for (int64_t i = 0; i < outputs.count; ++i)
    positions[i] = filter.position(outputs.first + i, tap) - origin;
  return stretches_of(positions);
}

StretchViews views_of(const graph::Filter& filter, const StageTiles& tiles, int64_t tap,
                      const Stretch& stretch) {
  const View& result = tap + 1 == filter.taps ? tiles.target : tiles.sums;
  return {tiles.source.every(filter.axis, stretch.input_first, stretch.input_step, stretch.count),
          result.every(filter.axis, stretch.first, stretch.step, stretch.count)};
}

isa::Map map_of(const ResampleWork& work, std::size_t stage, const StageTiles& tiles, int64_t tap,
                const Stretch& stretch) {
  const graph::Filter& filter = *work.stages[stage].filter;
  const AxisOrder loops = work.output.order();
  const auto outputs_in = [&](const View& view) {
    return view.every(filter.axis, stretch.first, stretch.step, stretch.count);
  };
  const bool is_last = tap + 1 == filter.taps;
  const auto [terms, result] = views_of(filter, tiles, tap, stretch);
  isa::Map map{.shape = permuted(result.shape, loops),
               .inputs = {terms.operand(loops)},
               .output = result.operand(loops)};
  if (stage == 0) map.inputs[0].quantization = work.quantized.inputs[0];
  if (is_last && stage + 1 == work.stages.size()) map.output.quantization = work.quantized.output;
  if (!tiles.weights) return map;

  View weights = *tiles.weights;
  weights.address += (tap - tiles.first_tap) * weights.pitches[1];
  weights.pitches.assign(loops.size(), tiles.weights->pitches[0]);
  weights.shape.assign(loops.size(), 1);
  map.inputs.push_back(outputs_in(weights).operand(loops));
  if (tap > 0) map.inputs.push_back(outputs_in(tiles.sums).operand(loops));
  map.function = tap > 0 ? Function::affine : Function::multiply;
  return map;
}

}  // namespace stridesim::compiler
