// The conv engine's part of cost.hpp.
#include <algorithm>

#include "isa/cost/cost.hpp"
#include "isa/cost/lines.hpp"

namespace stridesim::isa {
namespace {

/// The operands that pass through the array in one pass.
struct Stream {
  int64_t cycles = 0;
  int64_t last_cycles = 0;  ///< Those of its last group, behind which the next pass is loaded.
};

/// Along the innermost axis that has several, so that the rows of a matrix product count too.
int64_t row_pixels(const Conv& conv) {
  for (std::size_t axis = conv.axes.size(); axis-- > 0;) {
    if (conv.axes[axis].outputs > 1) return conv.axes[axis].outputs;
  }
  return conv.batch;
}

/// The array as one instruction finds it, given its type and the zeros that can be skipped.
struct Array {
  Array(const Conv& conv, const Hardware& keys)
      : hardware(keys), skipping(skipped_sparsity(conv.sparsity, keys)) {
    const double rate = keys.rate_of(conv.input_type);
    if (rate == 1) return;
    const int64_t ways = whole_cycles(rate);
    rows *= ways;
    steps_per_cycle = rate / static_cast<double>(ways);
  }

  /// The loads of the rows that cover so many consecutive products of a filter.
  int64_t folds(int64_t products) const { return ceil_div(skipping.kept_of(products), rows); }

  /// For so many operands to stream through, one after another.
  int64_t cycles(int64_t steps) const {
    return steps_per_cycle == 1 ? steps : cycles_at(steps, steps_per_cycle);
  }

  /// For the pixels of one pass.
  Stream stream(const Conv& conv) const {
    if (group == 0) {
      const int64_t all = cycles(conv.pixels());
      return {all, all};
    }
    const auto group_cycles = [&](int64_t pixels) {
      return std::max(cycles(pixels), hardware.conv_pixel_group_cycles);
    };
    const int64_t row = conv.pixel_count.value_or(row_pixels(conv));
    const int64_t last = group_cycles((row - 1) % group + 1);
    return {conv.pixels() / row * ((row - 1) / group * group_cycles(group) + last), last};
  }

  /// From the first operand entering one corner of a systolic array to its reaching the other.
  int64_t skew_cycles() const {
    return is_systolic() ? hardware.conv_rows + hardware.conv_cols - 2 : 0;
  }

  /// Passes that overlap cross the array once for the whole instruction.
  int64_t pass_skew_cycles() const { return hardware.conv_overlaps_passes ? 0 : skew_cycles(); }

  /// A systolic array shifts its stationary operand in, one row a cycle: before the pass, or behind
  /// the one before. `load_cycles` is the least time for that in any array.
  int64_t pass_cycles(Stream stream, int64_t load_cycles) const {
    const int64_t shift = is_systolic() ? hardware.conv_rows : 0;
    if (is_systolic() && !hardware.conv_overlaps_passes)
      return std::max(stream.cycles + shift + skew_cycles(), load_cycles);
    return stream.cycles + std::max<int64_t>(std::max(shift, load_cycles) - stream.last_cycles, 0);
  }

  bool is_systolic() const { return hardware.conv_array != ArrayKind::dot_product; }

  int64_t words(int64_t elements, ElementType type) const {
    return ceil_div(elements * bytes_of(type), hardware.sram_word_bytes);
  }

  const Hardware& hardware;
  Sparsity skipping;
  int64_t rows = hardware.conv_rows;  ///< The products that a column sums in one step.
  double steps_per_cycle = 1;
  int64_t group = hardware.conv_pixel_group;
};

/// How a tile is cut to the array. Every pixel streams through each pass.
struct Passes {
  int64_t reduction = 1;  ///< Loads of the rows that cover one output's products.
  int64_t columns = 1;    ///< Loads of the columns that cover the output channels.

  int64_t count() const { return reduction * columns; }
};

int64_t packed_taps(const Conv& conv, const Hardware& hardware) {
  // For a `lines` engine this gives only a bound, since it packs at most a plane of the kernel.
  const TapPacking packing = hardware.streams_lines() ? TapPacking::all : hardware.conv_tap_packing;
  const ConvAxis& width = conv.axes[2];
  if (packing == TapPacking::all) return conv.taps();
  return packing == TapPacking::width && width.dilation == 1 ? width.kernel : 1;
}

/// Groups that each need so many rows share the array along its diagonal, if several fit.
int64_t column_passes(const Conv& conv, int64_t group_rows, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t together =
      conv.groups == 1 || !hardware.conv_group_packing
          ? 1
          : std::min(array.rows / group_rows, hardware.conv_cols / conv.filters);
  return together > 1 ? ceil_div(conv.groups, together)
                      : conv.groups * ceil_div(conv.filters, hardware.conv_cols);
}

Passes passes_with(const Conv& conv, int64_t taps_together, const Array& array) {
  const int64_t depth = conv.channels * taps_together;
  return {conv.taps() / taps_together * array.folds(depth),
          column_passes(conv, array.skipping.kept_of(depth), array)};
}

Passes tap_packed_passes(const Conv& conv, const Array& array) {
  return passes_with(conv, packed_taps(conv, array.hardware), array);
}

// Spare rows go to more taps or to more groups, whichever saves more.
Passes passes_of(const Conv& conv, const Array& array) {
  const Passes packed = tap_packed_passes(conv, array);
  if (conv.groups == 1) return packed;
  const Passes single = passes_with(conv, 1, array);
  return single.count() < packed.count() ? single : packed;
}

int64_t weight_words(const Conv& conv, const Array& array) {
  return array.words(conv.taps() * conv.channels * conv.groups * conv.filters, conv.weight_type);
}

/// Each pass holds a block of weights, and every pixel streams through it.
Demand holding_weights(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t count = passes_of(conv, array).count();
  const int64_t products = conv.taps() * conv.channels * conv.groups;
  const int64_t rows_fed = ceil_div(products * ceil_div(conv.filters, hardware.conv_cols), count);
  const int64_t pass_cycles =
      array.pass_cycles(array.stream(conv), hardware.conv_weight_load_cycles);
  return {.cycles = count * pass_cycles,
          .sram_words = count * conv.pixels() * array.words(rows_fed, conv.input_type) +
                        weight_words(conv, array)};
}

/// Each pass holds the sums of rows pixels by cols filters, and both operands stream through it.
Demand holding_outputs(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t products = conv.taps() * conv.channels;
  const int64_t pixel_folds = ceil_div(conv.pixels(), hardware.conv_rows);
  const int64_t filter_folds = ceil_div(conv.filters, hardware.conv_cols);
  const int64_t inputs = conv.pixels() * array.words(products, conv.input_type);
  const int64_t weights = array.words(products * conv.filters, conv.weight_type);
  const int64_t steps = ceil_div(array.skipping.kept_of(products), array.rows / hardware.conv_rows);
  return {.cycles = conv.groups * pixel_folds * filter_folds *
                    (array.cycles(steps) + array.pass_skew_cycles()),
          .sram_words = conv.groups * (filter_folds * inputs + pixel_folds * weights)};
}

/// Each pass holds rows products of cols pixels, and every filter streams through it.
Demand holding_inputs(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t folds = tap_packed_passes(conv, array).reduction;
  const int64_t pixel_folds = ceil_div(conv.pixels(), hardware.conv_cols);
  const int64_t rows_fed = ceil_div(conv.taps() * conv.channels, folds);
  const int64_t inputs = conv.pixels() * array.words(rows_fed, conv.input_type);
  const int64_t weights = conv.filters * array.words(rows_fed, conv.weight_type);
  const int64_t filter_cycles = array.cycles(conv.filters);
  const int64_t pass_cycles = array.pass_cycles({filter_cycles, filter_cycles}, 0);
  return {.cycles = conv.groups * folds * pixel_folds * pass_cycles,
          .sram_words = conv.groups * folds * (inputs + pixel_folds * weights)};
}

Demand array_demand(const Conv& conv, const Array& array) {
  if (array.hardware.holds_weights()) return holding_weights(conv, array);
  return array.hardware.conv_array == ArrayKind::output_stationary ? holding_outputs(conv, array)
                                                                   : holding_inputs(conv, array);
}

bool suits_depthwise_mode(const Conv& conv, const Hardware& hardware) {
  return hardware.conv_depthwise_macs > 0 && conv.channels == 1 && conv.groups > 1;
}

/// A lane has one output channel, and several of its taps.
struct Lanes {
  Lanes(const Conv& conv, const Hardware& hardware)
      : count(std::min(hardware.conv_depthwise_macs, hardware.conv_cols)),
        taps(hardware.conv_depthwise_macs / count),
        passes(ceil_div(conv.groups * conv.filters, count)),
        pixel_cycles(cycles_at(conv.pixels(), std::min(hardware.rate_of(conv.input_type), 1.0))) {}

  int64_t count;
  int64_t taps;
  int64_t passes;        ///< That cover the output channels.
  int64_t pixel_cycles;  ///< For all the pixels of one pass.
};

/// One way in which the engine can run an instruction.
struct Mode {
  Demand demand;
  int64_t updates = 1;  ///< Of each sum in the accumulators.
  bool is_depthwise = false;
};

Mode array_mode(const Conv& conv, const Array& array) {
  const ArrayKind kind = array.hardware.conv_array;
  const int64_t updates = kind == ArrayKind::output_stationary ? 1
                          : kind == ArrayKind::input_stationary
                              ? tap_packed_passes(conv, array).reduction
                              : passes_of(conv, array).reduction;
  Demand demand = array_demand(conv, array);
  demand.cycles += array.skew_cycles() - array.pass_skew_cycles();
  return {demand, updates};
}

/// The window slides along a row in registers, so each pixel reads only the taps that are new.
Mode depthwise_mode(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const Lanes lanes(conv, hardware);
  const int64_t updates = ceil_div(conv.taps(), lanes.taps);
  const ConvAxis& width = conv.axes[2];
  const int64_t new_columns =
      width.dilation == 1 ? std::min(width.stride, width.kernel) : width.kernel;
  const int64_t new_taps = std::max(conv.taps() / width.kernel * new_columns, updates);
  const int64_t tap_words = array.words(ceil_div(conv.groups, lanes.passes), conv.input_type);
  const int64_t pass_cycles = std::max(lanes.pixel_cycles, hardware.conv_weight_load_cycles);
  return {{.cycles = updates * lanes.passes * pass_cycles,
           .sram_words =
               lanes.passes * conv.pixels() * new_taps * tap_words + weight_words(conv, array)},
          updates,
          /*is_depthwise=*/true};
}

/// Passes that each stream so many channels, of which the array takes `window_cycles` to multiply
/// the windows. The cycles are those of one pass.
Demand streamed(const Conv& conv, const HeldWindow& window, int64_t passes, int64_t channels,
                int64_t window_cycles, const Array& array) {
  const LineStream stream =
      stream_of(conv, window, channels * bytes_of(conv.input_type), passes == 1, array.hardware);
  return {.cycles = std::max(stream.window_row_cycles, window_cycles) + stream.other_row_cycles,
          .sram_words = passes * stream.pixels * array.words(channels, conv.input_type) +
                        weight_words(conv, array),
          .line_buffer_bytes = passes * stream.buffer_bytes};
}

/// A pass of a `lines` engine holds as many channels of the whole window as the rows take.
Mode streamed_array_mode(const Conv& conv, const Array& array) {
  const HeldWindow window = held_window(conv, array.rows);
  const int64_t folds = ceil_div(array.skipping.kept_of(conv.channels), array.rows / window.taps());
  const int64_t columns =
      column_passes(conv, window.taps() * array.skipping.kept_of(conv.channels), array);
  const int64_t passes = window.pieces * folds * columns;
  const int64_t channels = ceil_div(conv.channels, folds) * ceil_div(conv.groups, columns);
  Demand demand = streamed(conv, window, passes, channels, array.stream(conv).cycles, array);
  demand.cycles = passes * array.pass_cycles({demand.cycles, demand.cycles},
                                             array.hardware.conv_weight_load_cycles) +
                  array.skew_cycles() - array.pass_skew_cycles();
  return {demand, window.pieces * folds};
}

Mode streamed_depthwise_mode(const Conv& conv, const Array& array) {
  const Lanes lanes(conv, array.hardware);
  const HeldWindow window = held_window(conv, lanes.taps);
  const int64_t passes = window.pieces * lanes.passes;
  Demand demand = streamed(conv, window, passes, ceil_div(conv.groups, lanes.passes),
                           lanes.pixel_cycles, array);
  demand.cycles = passes * std::max(demand.cycles, array.hardware.conv_weight_load_cycles);
  return {demand, window.pieces, /*is_depthwise=*/true};
}

/// The engine takes the quicker of its two modes.
Mode mode_of(const Conv& conv, const Hardware& hardware) {
  const Array array(conv, hardware);
  const bool streams = hardware.streams_lines();
  const Mode usual = streams ? streamed_array_mode(conv, array) : array_mode(conv, array);
  if (!suits_depthwise_mode(conv, hardware)) return usual;
  const Mode depthwise =
      streams ? streamed_depthwise_mode(conv, array) : depthwise_mode(conv, array);
  return depthwise.demand.cycles < usual.demand.cycles ? depthwise : usual;
}

/// Whether any tile could share the array among groups. The thinnest is a last, short block.
bool may_pack_groups(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t thinnest = array.skipping.kept_of((conv.channels - 1) % hardware.conv_rows + 1);
  return hardware.holds_weights() && hardware.conv_group_packing && conv.groups > 1 &&
         2 * thinnest <= array.rows && 2 * conv.filters <= hardware.conv_cols;
}

/// Its tiles may differ in their mode, but none beats the better mode's peak.
int64_t least_depthwise_cycles(const Conv& conv, const Hardware& hardware, const Array& array) {
  const bool holds_inputs = hardware.conv_array == ArrayKind::input_stationary;
  const int64_t columns =
      holds_inputs ? hardware.conv_cols : std::min(conv.filters, hardware.conv_cols);
  return executed_macs(conv, hardware) /
         std::max(hardware.conv_depthwise_macs, array.rows * columns);
}

}  // namespace

Sparsity skipped_sparsity(const Sparsity& sparsity, const Hardware& hardware) {
  if (sparsity.is_dense()) return {};
  return {std::max(sparsity.kept, ceil_div(sparsity.block, hardware.conv_sparse_speedup)),
          sparsity.block};
}

int64_t executed_macs(const Conv& conv, const Hardware& hardware) {
  return conv.pixels() * conv.groups * conv.filters *
         skipped_sparsity(conv.sparsity, hardware).kept_of(conv.taps() * conv.channels);
}

bool takes_depthwise_mode(const Conv& conv, const Hardware& hardware) {
  return suits_depthwise_mode(conv, hardware) && mode_of(conv, hardware).is_depthwise;
}

[[gnu::flatten]] Demand demand(const Conv& conv, const Hardware& hardware) {
  Demand result = mode_of(conv, hardware).demand;
  result.cycles += hardware.conv_startup_cycles;
  return result;
}

int64_t least_cycles(const Conv& conv, const Hardware& hardware) {
  Array array(conv, hardware);
  array.group = 0;  // Some tiling may fill every group.
  if (suits_depthwise_mode(conv, hardware)) return least_depthwise_cycles(conv, hardware, array);
  const int64_t untiled = array_demand(conv, array).cycles;
  if (!may_pack_groups(conv, array)) return untiled;
  // Parts of the reduction can pack more groups than the whole does, but none overfills a pass.
  const int64_t groups = std::min(conv.groups, hardware.conv_cols / conv.filters);
  const int64_t depth = conv.channels * packed_taps(conv, hardware);
  const int64_t full_passes =
      ceil_div(conv.groups * array.skipping.kept_of(conv.channels * conv.taps()),
               std::min(array.rows, groups * depth));
  return untiled / passes_of(conv, array).count() * full_passes;
}

// Each pass along the reduction reads and writes every sum, except that a new chain reads nothing.
int64_t accumulator_accesses(const Conv& conv, const Hardware& hardware) {
  const int64_t updates = mode_of(conv, hardware).updates;
  return conv.pixels() * conv.groups * conv.filters * (2 * updates - (conv.accumulate ? 0 : 1));
}

}  // namespace stridesim::isa
