#include "compiler/emit/conv.hpp"

#include <algorithm>
#include <utility>

#include "compiler/emit/conv_input.hpp"
#include "compiler/emit/conv_weights.hpp"
#include "compiler/steps/conv_parts.hpp"
#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/wrapped_tiles.hpp"

namespace stridesim::compiler {
namespace {

using Box = std::vector<Range>;
using OutputBox = std::array<Range, kPixelAxes + 1>;

std::vector<Box> all_tiles(const Shape& shape, const Region& region, const Shape& tile) {
  std::vector<Box> boxes;
  for_each_tile(shape, region, tile, row_major(shape.size()),
                [&](const Box& box) { boxes.push_back(box); });
  return boxes;
}

/// Walks a plan's loop nest in program order. Running ahead is left to the queues: a load starts
/// as soon as its slot is free.
class TileEmitter {
 public:
  TileEmitter(Assembler& assembler, const ConvProblem& problem, const ConvPlan& plan,
              const Weights& weights, std::span<TileSlots> slots)
      : assembler_(assembler),
        problem_(problem),
        one_row_(wraps(plan, problem) ? std::optional(in_one_row(problem)) : std::nullopt),
        results_(one_row_ ? *one_row_ : problem),
        weights_(weights),
        plan_(plan),
        sliced_(sliced_axes(problem, plan_.tile, assembler.hardware())),
        groups_{problem.groups, plan_.tile.columns.groups},
        filters_{problem.filters, plan_.tile.columns.filters},
        channels_{problem.channels, plan_.tile.reduction.channels},
        slots_(slots) {}

  void emit(Region region) {
    Range groups{0, groups_.count()};
    // The region of a stack names its matrices last, as images.
    if (problem_.is_stack && !region.empty() && region.back().first == 0) {
      groups = region.back().second;
      region.pop_back();
    }
    list_tiles(region);
    const int64_t pixels = std::ssize(pixels_);
    const int64_t filters = filters_.count();
    for (int64_t group = groups.first; group < groups.end(); ++group) {
      for (Box& box : pixels_) {
        if (problem_.is_stack) box[0] = {group, 1};
      }
      for (int64_t turn = 0; turn < pixels * filters; ++turn) {
        emit_output(plan_.outer == schedule::Outer::pixels
                        ? Position{group, turn / filters, turn % filters}
                        : Position{group, turn % pixels, turn / pixels});
      }
    }
  }

 private:
  /// An output tile, by its index along each loop.
  struct Position {
    int64_t group = 0;
    int64_t pixel = 0;
    int64_t filter = 0;
  };

  void list_tiles(const Region& region) {
    const auto shape = [](const PerPixelAxis<int64_t>& sizes) {
      return Shape(sizes.begin(), sizes.end());
    };
    pixels_ = all_tiles(shape(results_.outputs), region, shape(plan_.tile.pixels));
    taps_ = tap_tiles(problem_, plan_.tile.reduction);
    for (const Box& taps : taps_)
      taps_before_.push_back(taps_before_.back() + element_count(shape_of(taps)));
  }

  int64_t reductions() const { return channels_.count() * std::ssize(taps_); }
  int64_t column_tile(const Position& at) const { return at.group * filters_.count() + at.filter; }

  Range columns(const Position& at) const {
    return {groups_[at.group].first * problem_.filters + filters_[at.filter].first,
            groups_[at.group].count * filters_[at.filter].count};
  }

  /// The same within the tensors, where each matrix of a stack starts again from 0.
  Range own_columns(const Position& at) const {
    return problem_.is_stack ? filters_[at.filter] : columns(at);
  }

  void emit_output(const Position& at) {
    const int64_t accumulators = assembler_.next_accumulators(plan_.slots.sums);
    if (!assembler_.hardware().sram_keeps_tiles) {
      slots_[kWeights].forget_tiles();
      slots_[kInput].forget_tiles();
    }
    for (int64_t step = 0; waits_for_filters() && step < reductions(); ++step)
      load_weights(at, step);
    for (int64_t step = 0; step < reductions(); ++step) emit_conv(at, step, accumulators);
    emit_drain(at, accumulators);
  }

  /// With conv.wait_for_input, filters that come in parts are all loaded first, if they fit.
  bool waits_for_filters() const {
    return assembler_.hardware().conv_wait_for_input && reductions() > 1 &&
           reductions() <= plan_.slots.weights;
  }

  /// Gives their address in SRAM.
  int64_t load_weights(const Position& at, int64_t step) {
    const TileSlots::Claim slot = slots_[kWeights].claim(column_tile(at) * reductions() + step);
    if (slot.loaded) return slot.address;
    // The filters before these free their slots all at once, so only the others load early.
    const int64_t free_slots = plan_.slots.weights - reductions();
    if (waits_for_filters() && step == free_slots) assembler_.wait_for_all(isa::Queue::conv);
    const int64_t tap_tile = step % std::ssize(taps_);
    const Box& taps = taps_[tap_tile];
    const Range depth = problem_.is_stack ? Range{at.group, 1} : taps[1];
    compiler::load_weights(assembler_, problem_, weights_,
                           {own_columns(at),
                            channels_[step / std::ssize(taps_)],
                            {taps[0], depth, taps[2], taps[3]},
                            taps_before_[tap_tile]},
                           slot.address);
    return slot.address;
  }

  void emit_conv(const Position& at, int64_t step, int64_t accumulators) {
    const Range channels = channels_[step / std::ssize(taps_)];
    const Box& taps = taps_[step % std::ssize(taps_)];
    const Range positions = pixels_[at.pixel].back();
    const Wrapped around = one_row_ ? wrapped(problem_, positions) : Wrapped{};
    const Box& pixels = one_row_ ? around.box : pixels_[at.pixel];
    const Range groups = groups_[at.group];

    // Weights go first: unlike the input, they never wait for the layer before.
    const int64_t weights = load_weights(at, step);
    const std::optional<int64_t> zero_points =
        load_list(problem_.weight_zero_points, kZeroPoints, at);
    const InputTile tile(
        problem_, pixels, taps,
        {(problem_.is_stack ? 0 : groups.first * problem_.channels) + channels.first,
         groups.count * channels.count},
        sliced_);
    const InputLayout input =
        place_input(tile, (at.group * std::ssize(pixels_) + at.pixel) * reductions() + step);

    isa::Conv conv{.input_type = problem_.input.type,
                   .weight_type = problem_.weight_type,
                   .input = input.address,
                   .weights = weights,
                   .accumulators = accumulators,
                   .batch = pixels[0].count,
                   .batch_pitch = input.pitches[0],
                   .groups = groups.count,
                   .channels = channels.count,
                   .filters = filters_[at.filter].count,
                   .block = assembler_.hardware().conv_rows,
                   .accumulate = step > 0,
                   .input_zero_point = problem_.input_zero_point,
                   .weight_zero_points = zero_points,
                   .first_pixel = around.first_pixel,
                   .sparsity = problem_.sparsity};
    if (one_row_) conv.pixel_count = positions.count;
    for (std::size_t axis = 1; axis < kPixelAxes; ++axis) {
      conv.axes[axis - 1] = {pixels[axis].count, taps[axis].count, tile.along(axis).stride,
                             tile.along(axis).dilation, input.pitches[axis]};
    }
    if (assembler_.hardware().streams_lines()) set_leads(conv, at);
    if (!problem_.has_parts()) return emit_instruction(conv);
    for (const isa::Conv& part : part_instructions(problem_, conv)) emit_instruction(part);
  }

  void emit_instruction(const isa::Conv& conv) {
    if (!conv.accumulate && waits_for_filters()) {
      assembler_.wait_for_all(assembler_.hardware().dma_weight_channel ? isa::Queue::weights
                                                                       : isa::Queue::load);
    }
    assembler_.emit(conv);
  }

  void set_leads(isa::Conv& conv, const Position& at) const {
    const Box& pixels = pixels_[at.pixel];
    const bool is_next = filters_.count() == 1 || plan_.outer == schedule::Outer::filters;
    const bool follows = is_next && at.pixel > 0 &&
                         pixels_[at.pixel - 1][kHeightAxis].end() == pixels[kHeightAxis].first &&
                         tiles_one_strip(problem_, plan_.tile);
    for (const std::size_t axis : {kHeightAxis, kWidthAxis}) {
      if (pixels[axis].first + problem_.origin[axis] == 0) continue;
      conv.axes[axis - 1].lead =
          lead_along(problem_, plan_.tile, axis, follows, assembler_.hardware());
    }
  }

  InputLayout place_input(const InputTile& tile, int64_t number) {
    if (const std::optional<InputLayout> layout = tile.in_place()) return *layout;
    const TileSlots::Claim slot = slots_[kInput].claim(number);
    if (!slot.loaded) tile.fetch(assembler_, tile.buffered_at(slot.address));
    return tile.layout_at(slot.address);
  }

  void emit_drain(const Position& at, int64_t accumulators) {
    OutputBox box;
    std::ranges::copy(pixels_[at.pixel], box.begin());
    box[kChannelAxis] = own_columns(at);
    View sums =
        View::packed(isa::Space::accumulators, accumulators, accumulator_type(problem_.input.type),
                     shape_of(box), pixels_then_channels());
    drop_surplus(box, sums);
    if (element_count(sums.shape) == 0) return;

    isa::Drain drain{.shape = std::move(sums.shape),
                     .accumulators = {sums.address, sums.type, std::move(sums.pitches)},
                     .bias = load_list(problem_.bias, kBias, at),
                     .scales = load_list(problem_.scales, kScales, at),
                     .zero_point = problem_.output_zero_point,
                     .clamp = problem_.clamp,
                     .residual_clamp = problem_.residual_clamp,
                     .table = load_table(),
                     .fixed_point = problem_.scales && !is_float(problem_.scales->type)};
    if (problem_.residual) drain.residual = operand(load_residual(box));
    write_tile(assembler_, results_.output.part(box), slots_[kOutput], isa::Role::output,
               [&](const View& result) {
                 drain.output = operand(result);
                 assembler_.emit(std::move(drain));
               });
  }

  /// Narrows a tile's computed outputs, and their sums, to those that are kept.
  void drop_surplus(OutputBox& box, View& sums) const {
    for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
      const int64_t step = problem_.keep_every[axis];
      const Range kept = results_.kept(axis, box[axis]);
      sums.address +=
          (kept.first * step - results_.origin[axis] - box[axis].first) * sums.pitches[axis];
      sums.pitches[axis] *= step;
      sums.shape[axis] = kept.count;
      box[axis] = kept;
    }
  }

  /// The SRAM address of a tile's part of a list by output channel, if there is such a list.
  std::optional<int64_t> load_list(const std::optional<View>& list, ConvBuffer buffer,
                                   const Position& at) {
    if (!list) return std::nullopt;
    const TileSlots::Claim slot = slots_[buffer].claim(column_tile(at));
    if (!slot.loaded) {
      const std::array box{columns(at)};
      assembler_.fetch(*list, TileRead::of(box), list->buffered_at(slot.address, shape_of(box)),
                       isa::Role::weights);
    }
    return slot.address;
  }

  std::optional<int64_t> load_table() {
    if (!problem_.table) return std::nullopt;
    const TileSlots::Claim slot = slots_[kTable].claim(0);
    const View& table = *problem_.table;
    if (!slot.loaded) {
      assembler_.load_weights({.type = table.type,
                               .source = table.address,
                               .target = slot.address,
                               .axes = {isa::TransferAxis::plain(isa::kTableBytes, 1, 1)}});
    }
    return slot.address;
  }

  View load_residual(const OutputBox& box) {
    const View& residual = results_.residual.value();
    View part = residual.part(box);
    if (part.in_sram()) return part;
    View buffer = part.buffered_at(slots_[kResidual].next());
    assembler_.fetch(residual, TileRead::of(box), buffer, isa::Role::input);
    return buffer;
  }

  static isa::Operand operand(const View& view) {
    isa::Operand result{view.address, view.type, view.pitches};
    result.pitches.back() = bytes_of(view.type);  // A lone channel may have any pitch in a view.
    return result;
  }

  Assembler& assembler_;
  const ConvProblem& problem_;
  std::optional<ConvProblem> one_row_;  ///< If the tiles wrap.
  const ConvProblem& results_;          ///< The one of those two whose outputs the tiles count.
  const Weights& weights_;
  const ConvPlan& plan_;
  PerPixelAxis<bool> sliced_;
  Split groups_;
  Split filters_;
  Split channels_;
  std::span<TileSlots> slots_;
  std::vector<Box> pixels_;
  std::vector<Box> taps_;
  std::vector<int64_t> taps_before_{0};
};

/// Brings the whole input of some outputs to `slots`, and gives the Conv that reads it there.
ConvProblem stage_band(Assembler& assembler, const ConvProblem& problem, const Box& pixels,
                       TileSlots& slots) {
  PerPixelAxis<Range> taps;
  PerPixelAxis<bool> sliced{};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    taps[axis] = {0, problem.windows[axis].kernel};
    sliced[axis] = problem.samples(axis);
  }
  ConvProblem band = band_of(problem, pixels, slots.next());
  InputTile(problem, pixels, taps, {0, problem.input.shape[kChannelAxis]}, sliced)
      .fetch(assembler, band.input);
  return band;
}

}  // namespace

void emit_conv(Assembler& assembler, const ConvWork& work, const ConvPlan& plan,
               const Region& region, std::span<TileSlots> slots) {
  const ConvProblem problem = with_fetch(work.problem, plan.fetch);
  const Weights& weights = work.weights;
  slots[kInput].forget_tiles();
  if (!plan.band) return TileEmitter(assembler, problem, plan, weights, slots).emit(region);

  for_each_tile({problem.outputs.begin(), problem.outputs.end()}, region,
                {plan.band->begin(), plan.band->end()}, row_major(kPixelAxes),
                [&](const Box& pixels) {
                  const ConvProblem band = stage_band(assembler, problem, pixels, slots[kBand]);
                  TileEmitter(assembler, band, plan, weights, slots).emit({});
                  for (TileSlots& buffer : slots) buffer.forget_tiles();
                });
}

}  // namespace stridesim::compiler
