#include "compiler/decide/conv_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "compiler/cost/conv_loops.hpp"
#include "compiler/cost/score_floor.hpp"
#include "compiler/decide/tile_sizes.hpp"
#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/wrapped_tiles.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Outer;
using schedule::Slots;

constexpr int64_t kMostSumSlots = 4;

// Lists by output channel are all kept if they take no more than this.
constexpr int64_t kSmallListBytes = 4 << 10;

/// How long an operand's tiles stay in SRAM.
enum class Hold {
  instruction,
  row,  ///< For the inner loop, which the operand does not depend on.
  all,  ///< For both loops.
};

struct Order {
  Outer outer = Outer::pixels;
  Hold input = Hold::instruction;
  Hold weights = Hold::instruction;

  Reloads reloads() const { return {input == Hold::instruction, weights == Hold::instruction}; }
};

constexpr std::array<Order, 5> kOrders{{{Outer::pixels, Hold::row, Hold::all},
                                        {Outer::filters, Hold::all, Hold::row},
                                        {Outer::pixels, Hold::row, Hold::instruction},
                                        {Outer::filters, Hold::instruction, Hold::row},
                                        {Outer::pixels, Hold::instruction, Hold::instruction}}};

/// How many sets of slots held operands have, and how many slots the others.
struct Depth {
  int64_t held = 1;
  int64_t streamed = 1;
};

constexpr std::array<Depth, 4> kDepths{{{2, 4}, {2, 2}, {1, 2}, {1, 1}}};

int64_t whole(double count) { return static_cast<int64_t>(std::min(count, 0x1p40)); }

/// The banks that a band leaves, since it takes whole ones.
int64_t weights_room_bytes(const TileCost& tiles, const isa::Hardware& hardware) {
  if (tiles.band.bytes == 0) return hardware.sram_bytes;
  const int64_t bank_bytes = ceil_div(hardware.sram_bytes, hardware.sram_banks);
  return std::max(hardware.sram_bytes - ceil_div(tiles.band.bytes, bank_bytes) * bank_bytes,
                  bank_bytes);
}

/// An operand has `own` tiles along the loop that it depends on, and each serves `other`.
struct Reuse {
  Reuse(Hold hold, double own, double other, const TileCost& cost, const isa::Hardware& hardware)
      : tiles(whole(cost.group_tiles * own * cost.reduction_tiles *
                    (hardware.sram_keeps_tiles ? 1 : other))) {
    if (hold != Hold::instruction && other > 1) {
      held = whole((hold == Hold::all ? own : 1) * cost.reduction_tiles);
    }
  }

  int64_t slots(Depth depth) const {
    return std::min(tiles, std::max(held * depth.held, depth.streamed));
  }

  int64_t tiles;
  int64_t held = 0;
};

class TileSearch {
 public:
  /// `problem` is the part that tiles cut up, and `plan` and `cost` have what that leaves open.
  TileSearch(const ConvProblem& problem, const ConvPlan& plan, const TileCost& cost,
             const Machine& machine, Front& front)
      : problem_(problem),
        machine_(machine),
        hardware_(machine.hardware),
        front_(front),
        plan_(plan),
        cost_(cost),
        pixels_(pixel_sizes(problem)),
        reductions_(reduction_sizes(problem, hardware_)) {
    cost_.arithmetic_pj = arithmetic_pj(problem, machine);
  }

  /// For a problem that is `in_one_row`: tiles that are wider than its true rows, with all the
  /// taps.
  void keep_wrapping_tiles(int64_t row_pixels) {
    std::erase_if(pixels_, [&](const auto& pixels) { return pixels.back() <= row_pixels; });
    std::erase_if(reductions_,
                  [&](const auto& part) { return product(part.taps) < problem_.taps(); });
  }

  void run() {
    int64_t groups = 0;
    std::vector<ColumnTile> sizes = column_sizes(problem_, hardware_);
    // A good plan rules most others out, and tiles about twice as wide as the array often have one.
    std::ranges::stable_sort(sizes, {}, [&](const ColumnTile& columns) {
      const double ratio =
          static_cast<double>(columns.count()) / static_cast<double>(2 * hardware_.conv_cols);
      return std::max(ratio, 1 / ratio);
    });
    for (const ColumnTile& columns : sizes) {
      // An input tile does not depend on the filters.
      if (std::exchange(groups, columns.groups) != columns.groups) {
        inputs_.assign(pixels_.size() * reductions_.size(), std::nullopt);
      }
      try_columns(columns);
    }
  }

  int64_t least_sums_bytes() const { return least_sums_bytes_; }

 private:
  /// What a reduction costs with the current columns, whatever the pixels.
  struct Column {
    OperandCost weights;
    double tiles = 0;
    ArrayCost least_array;
  };

  void try_columns(const ColumnTile& columns) {
    ConvTile& tile = plan_.tile;
    tile.columns = columns;
    columns_.clear();
    cost_.lists = lists_cost(problem_, tile, machine_);
    for (std::size_t pixel = 0; pixel < pixels_.size(); ++pixel) {
      tile.pixels = pixels_[pixel];
      const int64_t sums_bytes = sums_tile_bytes(tile);
      least_sums_bytes_ = std::min(least_sums_bytes_, sums_bytes);
      if (sums_bytes > hardware_.conv_accumulator_bytes) continue;
      plan_.slots.sums = std::min(hardware_.sums_bytes() / sums_bytes,
                                  hardware_.output_blocks_engine ? 1 : kMostSumSlots);
      set_output_cost(cost_, problem_, tile, machine_);
      if (!try_reductions(pixel)) return;
    }
  }

  /// False if no tile with fewer pixels can reach the front either.
  bool try_reductions(std::size_t pixel) {
    takes_whole_filters_ = false;
    for (std::size_t i = 0; i < reductions_.size(); ++i) {
      plan_.tile.reduction = reductions_[i];
      // The channels of neighbouring groups are adjacent only when each has all of them.
      if (plan_.tile.columns.groups > 1 && reductions_[i].channels < problem_.channels) break;
      // An engine that waits for its filters takes fewer of them before it takes them in parts.
      if (i > 0 && hardware_.conv_wait_for_input &&
          plan_.tile.columns.filters > hardware_.conv_cols)
        break;
      const Column& column = column_cost(i);
      cost_.reduction_tiles = column.tiles;
      cost_.last_channels_share = last_channels_share(problem_, reductions_[i]);
      cost_.weights = column.weights;
      cost_.array = column.least_array;
      cost_.array.cycles += cost_.instructions() * (1 - 1 / cost_.pixel_tiles) * startup_cycles();
      if (ScoreFloor::of_pace(cost_, machine_) >= front_.bar(0)) return i > 0;
      cost_.input = {};
      if (!tile_may_count()) continue;

      std::optional<OperandCost>& input = inputs_[pixel * reductions_.size() + i];
      if (!input) input = input_cost(problem_, plan_.tile, machine_);
      cost_.input = *input;
      // An engine that waits for its operands takes whole filters if two sets fit. If only one
      // does, smaller parts let more of the next set load early.
      const bool overlaps = try_orders();
      if (i == 0) takes_whole_filters_ = !overlaps && holds_one_pass_of_filters();
      const bool is_fine_enough =
          !takes_whole_filters_ || reductions_[i].channels <= hardware_.conv_rows;
      if (overlaps && hardware_.conv_wait_for_input && is_fine_enough) break;
    }
    return true;
  }

  bool holds_one_pass_of_filters() const {
    return hardware_.conv_wait_for_input &&
           plan_.tile.columns.filters == std::min(hardware_.conv_cols, problem_.filters) &&
           cost_.weights.bytes <= weights_room_bytes(cost_, hardware_);
  }

  bool tile_may_count() const {
    return ScoreFloor(cost_, plan_.slots.sums, machine_).with({}) <
           front_.bar(cost_.weights.bytes + cost_.output.bytes);
  }

  double startup_cycles() const { return static_cast<double>(hardware_.conv_startup_cycles); }

  const Column& column_cost(std::size_t reduction) {
    if (reduction < columns_.size()) return columns_[reduction];
    const ConvTile all_pixels{problem_.outputs, plan_.tile.columns, reductions_[reduction]};
    return columns_.emplace_back(Column{weights_cost(problem_, all_pixels, machine_),
                                        reduction_tiles(problem_, all_pixels.reduction),
                                        array_cost(problem_, all_pixels, machine_)});
  }

  /// Whether some plan with more than one slot for everything fits the SRAM.
  bool try_orders() {
    const ScoreFloor floor(cost_, plan_.slots.sums, machine_);
    const double bar = front_.bar(cost_.weights.bytes + cost_.input.bytes + cost_.output.bytes);
    const bool prunes = !hardware_.conv_wait_for_input;
    if (prunes && floor.with({}) >= bar) return false;
    exact_floor_.reset();
    bool overlapped_fits = false;
    for (const Order& order : kOrders) {
      if (!is_distinct(order)) continue;
      const double least_score = floor.with(order.reloads());
      if (prunes && least_score >= bar) continue;
      overlapped_fits = try_depths(order, floor, least_score) || overlapped_fits;
    }
    return overlapped_fits;
  }

  /// With one tile along a loop, or one for the whole reduction, several orders are the same.
  bool is_distinct(const Order& order) const {
    if (!hardware_.sram_keeps_tiles)
      return order.input == Hold::instruction && order.weights == Hold::instruction;
    const bool reuses_input = cost_.filter_tiles > 1 && cost_.input.bytes > 0;
    const bool reuses_weights = cost_.pixel_tiles > 1;
    if (order.outer == Outer::filters && (!reuses_weights || cost_.filter_tiles == 1)) return false;
    if (order.weights == Hold::instruction && !reuses_weights && order.input == Hold::row)
      return false;
    return order.input != Hold::instruction || reuses_input;
  }

  bool try_depths(const Order& order, const ScoreFloor& floor, double least_score) {
    const Reuse input(order.input, cost_.pixel_tiles, cost_.filter_tiles, cost_, hardware_);
    const Reuse weights(order.weights, cost_.filter_tiles, cost_.pixel_tiles, cost_, hardware_);
    plan_.outer = order.outer;
    set_slots(input, weights, kDepths.back());
    const int64_t least_bytes = buffer_bytes(cost_, plan_.slots);
    if (!front_.admits(least_bytes)) return false;
    if (least_score >= front_.bar(least_bytes) && !hardware_.conv_wait_for_input) return false;

    bool overlapped_fits = false;
    int64_t last_bytes = -1;
    for (const Depth depth : kDepths) {
      set_slots(input, weights, depth);
      const int64_t bytes = buffer_bytes(cost_, plan_.slots);
      if (!front_.admits(bytes) || std::exchange(last_bytes, bytes) == bytes) continue;
      if (depth.streamed > 1 &&
          plan_.slots.weights * cost_.weights.bytes > weights_room_bytes(cost_, hardware_))
        continue;
      overlapped_fits = overlapped_fits || depth.streamed > 1;
      const double bar = front_.bar(bytes);
      if (least_score >= bar ||
          (depth.streamed == 1 && floor.with_one_slot(order.reloads()) >= bar))
        continue;
      least_score = try_plan(order, bytes, bar);  // Fewer slots do no better.
    }
    return overlapped_fits;
  }

  void set_slots(const Reuse& input, const Reuse& weights, Depth depth) {
    Slots& slots = plan_.slots;
    const int64_t outputs = std::min(depth.streamed, whole(cost_.output_tiles()));
    const int64_t columns = whole(cost_.group_tiles * cost_.filter_tiles);
    const bool keeps_lists =
        columns * cost_.lists.bytes <= std::min(kSmallListBytes, front_.small_bytes() / 4);
    slots.weights = weights.slots(depth);
    slots.input = cost_.input.bytes > 0 ? input.slots(depth) : 0;
    slots.residual = cost_.residual.bytes > 0 ? outputs : 0;
    slots.output = cost_.output.bytes > 0 ? outputs : 0;
    slots.lists = cost_.lists.bytes == 0 ? 0
                  : keeps_lists          ? columns
                                         : std::min(columns, depth.streamed);
    if (takes_whole_filters_ && depth.streamed > 1) slots.weights = slots_for_whole_filters();
  }

  /// Enough for one set, and for as much of the next as fits.
  int64_t slots_for_whole_filters() const {
    Slots others = plan_.slots;
    others.weights = 0;
    const int64_t room_bytes = std::min(weights_room_bytes(cost_, hardware_),
                                        hardware_.sram_bytes - buffer_bytes(cost_, others));
    const int64_t parts = whole(cost_.reduction_tiles);
    return std::clamp(room_bytes / sram_aligned(cost_.weights.bytes), parts, 2 * parts);
  }

  /// Gives the plan's score, or a floor under it.
  double try_plan(const Order& order, int64_t bytes, double bar) {
    if (!exact_floor_) {
      cost_.array = array_cost(problem_, plan_.tile, machine_);
      exact_floor_.emplace(cost_, plan_.slots.sums, machine_);
    }
    if (const double least = exact_floor_->with(order.reloads()); least >= bar) return least;
    const StepCost cost = conv_step_cost(cost_, plan_.outer, plan_.slots, machine_);
    const double score = cost.score(machine_);
    if (score < bar) front_.add({plan_, bytes, cost, score, cost_});
    return score;
  }

  const ConvProblem& problem_;
  const Machine& machine_;
  const isa::Hardware& hardware_;
  Front& front_;
  ConvPlan plan_;
  TileCost cost_;
  std::optional<ScoreFloor> exact_floor_;  ///< Once `cost_` has the array's true cycles.
  std::vector<PerPixelAxis<int64_t>> pixels_;
  std::vector<ReductionTile> reductions_;
  std::vector<Column> columns_;                     ///< By reduction, as far as needed.
  std::vector<std::optional<OperandCost>> inputs_;  ///< By pixels and reduction.
  int64_t least_sums_bytes_ = kLargest;
  bool takes_whole_filters_ = false;  ///< Though in several parts.
};

/// Kept tensors may leave only a part of the SRAM, so there are bands for those parts too.
std::vector<std::optional<PerPixelAxis<int64_t>>> bands_for(const ConvProblem& problem,
                                                            const isa::Hardware& hardware) {
  if (!hardware.conv_wait_for_input) return {std::nullopt};
  std::vector bands{largest_band(problem, hardware.sram_bytes, hardware)};
  for (const int64_t parts : {2, 4}) {
    const auto band = largest_band(problem, hardware.sram_bytes / parts, hardware);
    if (hardware.sram_keeps_tensors && band && band != bands.back()) bands.push_back(band);
  }
  return bands;
}

Slots with_spare_room(const Option& option, int64_t spare_bytes, const isa::Hardware& hardware) {
  Slots slots = std::get<ConvPlan>(option.plan).slots;
  const TileCost& tiles = option.tiles.value();
  const int64_t columns = whole(tiles.group_tiles * tiles.filter_tiles);
  const int64_t list_bytes = (columns - slots.lists) * tiles.lists.bytes;
  if (list_bytes > 0 && list_bytes <= spare_bytes) {
    slots.lists = columns;
    spare_bytes -= list_bytes;
  }
  // With bands, the next band's weights load while this one's are in use.
  const double sets = std::clamp(tiles.bands, 1.0, 2.0);
  const int64_t most =
      std::min({slots.weights + spare_bytes / sram_aligned(tiles.weights.bytes),
                weights_room_bytes(tiles, hardware) / tiles.weights.bytes,
                whole(static_cast<double>(columns) * tiles.reduction_tiles * sets)});
  slots.weights = std::max(slots.weights, most);
  return slots;
}

}  // namespace

void search_conv(const ConvProblem& problem, schedule::Fetch fetch, const Machine& machine,
                 Front& front) {
  const isa::Hardware& hardware = machine.hardware;
  const ConvProblem fetched = with_fetch(problem, fetch);
  for (const auto& band : bands_for(fetched, hardware)) {
    TileCost cost;
    if (band) set_band_cost(cost, fetched, *band, machine);
    const ConvProblem part = tiled_part(fetched, band);
    if (may_wrap(part, hardware)) {
      const ConvProblem one_row = in_one_row(part);
      TileSearch wrapping(one_row, {.fetch = fetch, .band = band}, cost, machine, front);
      wrapping.keep_wrapping_tiles(part.outputs.back());
      wrapping.run();
    }
    TileSearch search(part, {.fetch = fetch, .band = band}, cost, machine, front);
    search.run();
    if (search.least_sums_bytes() <= hardware.conv_accumulator_bytes) continue;
    throw Error("",
                fmt::format("its smallest tile needs {} bytes of accumulators, but "
                            "conv.accumulator_bytes is {}",
                            search.least_sums_bytes(), hardware.conv_accumulator_bytes),
                Grounds::hardware("conv.accumulator_bytes"));
  }
}

Filled filled_out(const Option& option, int64_t room_bytes, const Machine& machine) {
  const auto* plan = std::get_if<ConvPlan>(&option.plan);
  if (plan == nullptr) return {{}, option.bytes, option.cost};
  const Slots slots = option.tiles
                          ? with_spare_room(option, room_bytes - option.bytes, machine.hardware)
                          : plan->slots;
  if (slots == plan->slots) return {slots, option.bytes, option.cost};
  if (!option.last_filled || option.last_filled->slots != slots) {
    option.last_filled = {slots, buffer_bytes(*option.tiles, slots),
                          conv_step_cost(*option.tiles, plan->outer, slots, machine)};
  }
  return *option.last_filled;
}

}  // namespace stridesim::compiler
