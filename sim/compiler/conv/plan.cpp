#include "compiler/conv/plan.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/conv/loops.hpp"

namespace stridesim::compiler {
namespace {

// The saving that an extra instruction must bring, which keeps programs short.
constexpr double kCyclesPerStep = 8;

constexpr int64_t kMostAccumulatorSlots = 4;

constexpr std::array<Loops, 5> kOverlappedLoops{{{true, Hold::row, Hold::all},
                                                 {true, Hold::row, Hold::step},
                                                 {false, Hold::all, Hold::row},
                                                 {false, Hold::step, Hold::row},
                                                 {true, Hold::step, Hold::step}}};

class Searcher {
 public:
  Searcher(const ConvProblem& problem, int64_t sram_bytes, const isa::Hardware& hardware)
      : problem_(problem),
        sram_bytes_(sram_bytes),
        hardware_(hardware),
        memory_(isa::memory_pace(hardware)),
        reductions_(reduction_tiles(problem, hardware)) {}

  PlanSearch run() {
    const std::vector<PerPixelAxis<int64_t>> pixel_options = pixel_tiles(problem_);
    // An input tile's cost does not depend on the filters, nor a weight tile's on the pixels.
    std::vector<KnownCosts> inputs;
    int64_t groups = 0;
    for (const ColumnTile& columns : column_tiles(problem_, hardware_)) {
      if (std::exchange(groups, columns.groups) != columns.groups) {
        inputs.assign(pixel_options.size(), KnownCosts(reductions_.size()));
      }
      KnownCosts weights(reductions_.size());
      for (std::size_t i = 0; i < pixel_options.size(); ++i) {
        try_reductions({pixel_options[i], columns}, inputs[i], weights);
      }
    }
    if (best_.fits()) {
      deepen_output_buffer();
      deepen_weight_buffer();
    }
    return {best_, least_sram_bytes_, least_accumulator_bytes_};
  }

 private:
  /// An operand's cost with each of the reduction tiles, as far as it has been needed.
  using KnownCosts = std::vector<std::optional<OperandCost>>;

  /// `tile` has its outputs, and takes each reduction tile in turn.
  void try_reductions(ConvTile tile, KnownCosts& inputs, KnownCosts& weights) {
    const int64_t sum_bytes =
        product(tile.pixels) * tile.columns.count() * bytes_of(ElementType::fp32);
    least_accumulator_bytes_ = std::min(least_accumulator_bytes_, sum_bytes);
    if (sum_bytes > hardware_.conv_accumulator_bytes) return;
    const int64_t slots =
        std::min(hardware_.conv_accumulator_bytes / sum_bytes, kMostAccumulatorSlots);

    TileCost cost = cost_of_outputs(problem_, tile, hardware_);
    for (std::size_t i = 0; i < reductions_.size(); ++i) {
      tile.reduction = reductions_[i];
      // The channels of neighbouring groups are adjacent only when each has all of them.
      if (tile.columns.groups > 1 && tile.reduction.channels < problem_.channels) return;
      set_reduction_cost(cost, problem_, tile, hardware_);
      const double penalty = kCyclesPerStep * cost.steps();
      if (cost.array_cycles + penalty >= best_.cycles) return;

      if (!inputs[i]) inputs[i] = input_cost(problem_, tile, hardware_);
      if (!weights[i]) weights[i] = weights_cost(problem_, tile, hardware_);
      cost.input = *inputs[i];
      cost.weights = *weights[i];
      if (hardware_.conv_wait_for_input) {
        // An engine that waits for its operands takes whole filters if they fit.
        if (try_loops(tile, cost, slots)) return;
      } else if (least_cycles(cost, memory_) + penalty < best_.cycles) {
        try_loops(tile, cost, slots);
      }
    }
  }

  /// Whether some double-buffered plan fits the SRAM.
  bool try_loops(const ConvTile& tile, const TileCost& cost, int64_t accumulator_slots) {
    ConvPlan plan{
        .tile = tile, .buffers = buffers_for(tile, cost), .accumulator_slots = accumulator_slots};
    SlotRequest& weights = plan.buffers[ConvPlan::kWeights];
    SlotRequest& input = plan.buffers[ConvPlan::kInput];
    const int64_t other_bytes = total_bytes(plan.buffers);
    bool overlapped_fits = false;
    for (const Loops& loops : kOverlappedLoops) {
      const LoopNest nest(cost, loops);
      weights.count = nest.weights.slots;
      input.count = nest.input.slots;
      if (!fits(other_bytes + weights.bytes() + input.bytes())) continue;
      overlapped_fits = true;
      keep_if_best(plan, nest);
    }
    for (SlotRequest& buffer : plan.buffers) buffer.count = 1;
    if (fits(total_bytes(plan.buffers))) keep_if_best(plan, LoopNest(cost, {.overlapped = false}));
    return overlapped_fits;
  }

  bool fits(int64_t bytes) {
    least_sram_bytes_ = std::min(least_sram_bytes_, bytes);
    return bytes <= sram_bytes_;
  }

  /// The loop order is left to give the weights and the input their slots.
  ConvPlan::Buffers buffers_for(const ConvTile& tile, const TileCost& cost) const {
    const int64_t outputs = cost.output_tiles() > 1 ? 2 : 1;
    const int64_t column_tiles = cost.group_tiles * cost.filter_tiles;
    // These lists are small. When all of one has room, its loads never hold up those behind them.
    const auto by_channel = [&](const std::optional<View>& list) {
      const int64_t bytes = list ? tile.columns.count() * bytes_of(list->type) : 0;
      return SlotRequest{bytes, bytes * column_tiles <= sram_bytes_ / 16 ? column_tiles : outputs};
    };
    return {{{cost.weights.bytes},
             by_channel(problem_.bias),
             by_channel(problem_.scales),
             by_channel(problem_.weight_zero_points),
             {cost.input.bytes},
             {cost.residual.bytes, outputs},
             {cost.output.bytes, outputs}}};
  }

  void keep_if_best(const ConvPlan& plan, const LoopNest& nest) {
    const double steps = nest.cost.steps();
    const double cycles = nest.cycles(plan.accumulator_slots, memory_) + kCyclesPerStep * steps;
    if (cycles >= best_.cycles) return;
    best_ = plan;
    best_.pixels_outer = nest.loops.pixels_outer;
    best_.cycles = cycles;
    best_.instructions =
        steps + nest.weights.loads + (nest.cost.input.memory_cycles > 0 ? nest.input.loads : 0);
    weight_loads_ = nest.weights.loads;
  }

  // Two more slots cover a store's latency when tiles are short.
  void deepen_output_buffer() {
    SlotRequest& outputs = best_.buffers[ConvPlan::kOutput];
    if (8 * outputs.bytes() <= sram_bytes_ - total_bytes(best_.buffers)) outputs.count *= 2;
  }

  // Half of the spare room lets weights load further ahead, even during the layer before; the
  // other half is left for the layer after to do the same, unless that will wait anyway.
  void deepen_weight_buffer() {
    SlotRequest& weights = best_.buffers[ConvPlan::kWeights];
    const int64_t spare_bytes = sram_bytes_ - total_bytes(best_.buffers);
    const int64_t more = spare_bytes / (hardware_.conv_wait_for_input ? 1 : 2) /
                         SramAllocator::aligned(weights.tile_bytes);
    weights.count = static_cast<int64_t>(
        std::min(static_cast<double>(weights.count + more), std::max(1.0, weight_loads_)));
  }

  const ConvProblem& problem_;
  int64_t sram_bytes_;
  const isa::Hardware& hardware_;
  isa::MemoryPace memory_;
  std::vector<ReductionTile> reductions_;
  ConvPlan best_;
  double weight_loads_ = 0;
  int64_t least_sram_bytes_ = kLargest;
  int64_t least_accumulator_bytes_ = kLargest;
};

}  // namespace

PlanSearch search_plans(const ConvProblem& problem, int64_t sram_bytes,
                        const isa::Hardware& hardware) {
  return Searcher(problem, sram_bytes, hardware).run();
}

}  // namespace stridesim::compiler
