#include "compiler/conv/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "compiler/conv/tile_cost.hpp"
#include "isa/cost.hpp"

namespace stridesim::compiler {
namespace {

// The share of its time that an activity still adds while a longer one hides it. It makes the
// plan with less traffic win among those that the array bounds.
constexpr double kImperfectOverlap = 1.0 / 32;

// The saving that an extra instruction must bring, which keeps programs short.
constexpr double kCyclesPerStep = 8;

/// How long an operand's tiles stay in SRAM.
enum class Hold {
  step,  ///< For one instruction.
  row,   ///< For the inner loop, which the operand does not depend on.
  all,   ///< For both loops.
};

struct Loops {
  bool pixels_outer = true;
  Hold input = Hold::step;
  Hold weights = Hold::step;
  bool overlapped = true;  ///< Double-buffered, or else one slot for everything.
};

constexpr std::array<Loops, 6> kLoops{{{true, Hold::row, Hold::all},
                                       {true, Hold::row, Hold::step},
                                       {false, Hold::all, Hold::row},
                                       {false, Hold::step, Hold::row},
                                       {true, Hold::step, Hold::step},
                                       {true, Hold::step, Hold::step, /*overlapped=*/false}}};

/// How an operand is buffered and loaded, given the tile counts of the loop that it depends on
/// (`own`) and of the one that it does not (`other`).
struct Reuse {
  int64_t slots = 0;
  double loads = 0;
  double first_row_loads = 0;  ///< During the first turn of the outer loop.
};

Reuse reuse_of(Hold hold, bool own_is_outer, int64_t own, int64_t other, const TileCost& cost) {
  const int64_t row = cost.reduction_tiles;
  const int64_t distinct = saturating_mul(cost.group_tiles * own, row);
  const int64_t held = hold == Hold::all ? own * row : hold == Hold::row && other > 1 ? row : 1;
  const bool reloaded = hold == Hold::step && !(row == 1 && (own_is_outer || own == 1));
  const double loads = static_cast<double>(distinct) * static_cast<double>(reloaded ? other : 1);
  const int64_t first_row = own_is_outer ? (reloaded ? other : 1) : own;
  return {std::min(distinct, saturating_mul(2, held)), loads,
          static_cast<double>(first_row) * static_cast<double>(row)};
}

class Planner {
 public:
  Planner(const ConvProblem& problem, int64_t sram_bytes, const isa::Hardware& hardware)
      : problem_(problem),
        sram_bytes_(sram_bytes),
        hardware_(hardware),
        memory_(isa::memory_pace(hardware)) {
    best_.cycles = std::numeric_limits<double>::infinity();
  }

  ConvPlan search() {
    const std::vector<PerPixelAxis<int64_t>> pixel_options = pixel_tiles(problem_);
    const std::vector<ReductionTile> reductions = reduction_tiles(problem_, hardware_);
    for (const ColumnTile& columns : column_tiles(problem_, hardware_)) {
      for (const PerPixelAxis<int64_t>& pixels : pixel_options) {
        const int64_t bytes = product(pixels) * columns.count() * bytes_of(ElementType::fp32);
        least_accumulator_bytes_ = std::min(least_accumulator_bytes_, bytes);
        if (bytes > hardware_.conv_accumulator_bytes) continue;
        try_reductions({pixels, columns}, reductions, hardware_.conv_accumulator_bytes / bytes);
      }
    }
    if (best_.cycles == std::numeric_limits<double>::infinity()) refuse();
    deepen_output_buffer();
    deepen_weight_buffer();
    return best_;
  }

 private:
  void try_reductions(ConvTile tile, const std::vector<ReductionTile>& reductions,
                      int64_t accumulator_slots) {
    for (const ReductionTile& reduction : reductions) {
      // The channels of neighbouring groups are adjacent only when each has all of them.
      if (tile.columns.groups > 1 && reduction.channels < problem_.channels) return;
      tile.reduction = reduction;
      if (!hardware_.slice_enabled && needs_slice_unit(problem_, tile, hardware_)) continue;
      const TileCost cost = cost_of(problem_, tile, hardware_);
      if (cost.array_cycles + kCyclesPerStep * cost.steps() >= best_.cycles) return;
      const int64_t fitting_before = fitting_;
      for (const Loops& loops : kLoops) try_plan(tile, cost, loops, accumulator_slots);
      // An engine that waits for its operands takes whole filters if they fit.
      if (hardware_.conv_wait_for_input && fitting_ > fitting_before) return;
    }
  }

  void try_plan(const ConvTile& tile, const TileCost& cost, const Loops& loops,
                int64_t accumulator_slots) {
    const Reuse input =
        reuse_of(loops.input, loops.pixels_outer, cost.pixel_tiles, cost.filter_tiles, cost);
    const Reuse weights =
        reuse_of(loops.weights, !loops.pixels_outer, cost.filter_tiles, cost.pixel_tiles, cost);
    const int64_t outputs = cost.output_tiles() > 1 ? 2 : 1;
    const int64_t column_tiles = cost.group_tiles * cost.filter_tiles;
    // These lists are small. When all of one has room, its loads never hold up those behind them.
    const auto by_channel = [&](const std::optional<View>& list) {
      const int64_t bytes = list ? tile.columns.count() * bytes_of(list->type) : 0;
      return SlotRequest{bytes, bytes * column_tiles <= sram_bytes_ / 16 ? column_tiles : outputs};
    };

    ConvPlan plan{tile,
                  loops.pixels_outer,
                  {{{cost.weights.bytes, weights.slots},
                    by_channel(problem_.bias),
                    by_channel(problem_.scales),
                    by_channel(problem_.weight_zero_points),
                    {cost.input.bytes, input.slots},
                    {cost.residual.bytes, outputs},
                    {cost.output.bytes, outputs}}},
                  std::min<int64_t>(accumulator_slots, 4)};
    if (!loops.overlapped) {
      for (SlotRequest& buffer : plan.buffers) buffer.count = 1;
    }
    const int64_t bytes = total_bytes(plan.buffers);
    least_sram_bytes_ = std::min(least_sram_bytes_, bytes);
    if (bytes > sram_bytes_) return;
    if (loops.overlapped) ++fitting_;

    plan.cycles = estimate(plan, cost, loops, input, weights) + kCyclesPerStep * cost.steps();
    if (plan.cycles < best_.cycles) {
      best_ = plan;
      best_.instructions =
          cost.steps() + weights.loads + (cost.input.memory_cycles > 0 ? input.loads : 0);
      weight_loads_ = weights.loads;
    }
  }

  /// The first tile's loads and the last tile's drain and store are exposed. Between them the
  /// busiest resource sets the pace, first while held operands fill and then in the steady state.
  double estimate(const ConvPlan& plan, const TileCost& cost, const Loops& loops,
                  const Reuse& input, const Reuse& weights) const {
    const double latency = memory_.latency_cycles;
    const double input_cycles = cost.input.memory_cycles * cost.fullness;
    const double full_outputs = cost.output_tiles() * cost.fullness;
    const double residuals = cost.residual.memory_cycles * full_outputs;
    const double stores = cost.output.memory_cycles * full_outputs;
    const double loads =
        input.loads * input_cycles + weights.loads * cost.weights.memory_cycles + residuals;
    const double units = input.loads * cost.input.unit_cycles * cost.fullness;
    if (!loops.overlapped) {
      return cost.array_cycles + cost.output_cycles + loads + units + stores +
             latency * (cost.steps() + cost.output_tiles());
    }

    // With two slots the array and the output stage move in step, so each waits for short tiles.
    const double in_turn = plan.accumulator_slots == 1   ? 1
                           : plan.accumulator_slots == 2 ? 1 - cost.fullness
                                                         : 0;
    const double engine = std::max(cost.array_cycles + in_turn * cost.output_cycles,
                                   cost.output_cycles + in_turn * cost.array_cycles);
    // With two slots, a load's latency is hidden only by the step before it.
    const double round_trips = (loads + latency * std::max(input.loads, weights.loads)) / 2;
    const double core = std::max({engine, units, round_trips}) + kImperfectOverlap * units;
    const auto paced = [&](double share, double load_cycles) {
      const double memory =
          memory_.shared ? load_cycles + share * stores : std::max(load_cycles, share * stores);
      return std::max(share * core, memory) + kImperfectOverlap * std::min(share * core, memory);
    };
    const int64_t rows =
        cost.group_tiles * (loops.pixels_outer ? cost.pixel_tiles : cost.filter_tiles);
    const double first_share = 1 / static_cast<double>(rows);
    const double first_loads = input.first_row_loads * input_cycles +
                               weights.first_row_loads * cost.weights.memory_cycles +
                               first_share * residuals;
    const double prologue = input_cycles + cost.weights.memory_cycles;
    const double epilogue = (cost.array_cycles / cost.steps()) * (loads > engine ? 1 : 0) +
                            cost.output_cycles / cost.output_tiles() + cost.output.memory_cycles;
    const double middle = std::max(
        paced(first_share, first_loads - prologue) + paced(1 - first_share, loads - first_loads),
        held_row_bound(cost, loops, core,
                       loops.pixels_outer ? input.loads * input_cycles
                                          : weights.loads * cost.weights.memory_cycles) -
            prologue);
    return latency + prologue + cost.input.unit_cycles + middle + epilogue + latency;
  }

  /// The outer loop's operand is wanted whole by the first output tile of each row. The other tiles
  /// of the first row cannot hide its loads, and those of the last row come after all of them.
  static double held_row_bound(const TileCost& cost, const Loops& loops, double core_cycles,
                               double load_cycles) {
    if ((loops.pixels_outer ? loops.input : loops.weights) != Hold::row) return 0;
    const auto row_tiles =
        static_cast<double>(loops.pixels_outer ? cost.filter_tiles : cost.pixel_tiles);
    const double tile_cycles = core_cycles / cost.output_tiles();
    const double row_loads = load_cycles * row_tiles / cost.output_tiles();
    return std::max(row_loads + core_cycles - tile_cycles,
                    load_cycles + (row_tiles - 1) * tile_cycles);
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

  [[noreturn]] void refuse() const {
    if (least_sram_bytes_ < kLargest) refuse_small_sram(least_sram_bytes_, hardware_);
    throw Error("", fmt::format("its smallest tile needs {} bytes of accumulators, but "
                                "conv.accumulator_bytes is {}",
                                least_accumulator_bytes_, hardware_.conv_accumulator_bytes));
  }

  const ConvProblem& problem_;
  int64_t sram_bytes_;
  const isa::Hardware& hardware_;
  isa::MemoryPace memory_;
  ConvPlan best_;
  double weight_loads_ = 0;
  int64_t fitting_ = 0;  ///< Double-buffered plans so far that fit the SRAM.
  int64_t least_sram_bytes_ = kLargest;
  int64_t least_accumulator_bytes_ = kLargest;
};

}  // namespace

ConvPlan plan_conv(const ConvProblem& problem, int64_t sram_bytes, const isa::Hardware& hardware) {
  return Planner(problem, sram_bytes, hardware).search();
}

}  // namespace stridesim::compiler
