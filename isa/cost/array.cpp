// The conv engine's part of cost.hpp.
#include <algorithm>

#include "isa/cost/cost.hpp"

namespace stridesim::isa {
namespace {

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

  /// From the first operand entering one corner of a systolic array to its reaching the other.
  int64_t skew_cycles() const { return hardware.conv_rows + hardware.conv_cols - 2; }

  int64_t words(int64_t elements, ElementType type) const {
    return ceil_div(elements * bytes_of(type), hardware.sram_word_bytes);
  }

  const Hardware& hardware;
  Sparsity skipping;
  int64_t rows = hardware.conv_rows;  ///< The products that a column sums in one step.
  double steps_per_cycle = 1;
};

/// How a tile is cut to the array. Every pixel streams through each pass.
struct Passes {
  int64_t reduction = 1;  ///< Loads of the rows that cover one output's products.
  int64_t columns = 1;    ///< Loads of the columns that cover the output channels.

  int64_t count() const { return reduction * columns; }
};

int64_t packed_taps(const Conv& conv, TapPacking packing) {
  const ConvAxis& width = conv.axes[2];
  if (packing == TapPacking::all) return conv.taps();
  return packing == TapPacking::width && width.dilation == 1 ? width.kernel : 1;
}

Passes passes_with(const Conv& conv, int64_t taps_together, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t depth = conv.channels * taps_together;
  const int64_t groups_together =
      conv.groups == 1 || !hardware.conv_group_packing
          ? 1
          : std::min(array.rows / array.skipping.kept_of(depth), hardware.conv_cols / conv.filters);
  const int64_t columns = groups_together > 1
                              ? ceil_div(conv.groups, groups_together)
                              : conv.groups * ceil_div(conv.filters, hardware.conv_cols);
  return {conv.taps() / taps_together * array.folds(depth), columns};
}

Passes tap_packed_passes(const Conv& conv, const Array& array) {
  return passes_with(conv, packed_taps(conv, array.hardware.conv_tap_packing), array);
}

// Spare rows go to more taps or to more groups, whichever saves more.
Passes passes_of(const Conv& conv, const Array& array) {
  const Passes packed = tap_packed_passes(conv, array);
  if (conv.groups == 1) return packed;
  const Passes single = passes_with(conv, 1, array);
  return single.count() < packed.count() ? single : packed;
}

/// Each pass holds a block of weights, and every pixel streams through it.
Demand holding_weights(const Conv& conv, int64_t cycles_between_passes, const Array& array) {
  const Hardware& hardware = array.hardware;
  const int64_t count = passes_of(conv, array).count();
  const int64_t products = conv.taps() * conv.channels * conv.groups;
  const int64_t rows_fed = ceil_div(products * ceil_div(conv.filters, hardware.conv_cols), count);
  const int64_t pass_cycles = std::max(array.cycles(conv.pixels()) + cycles_between_passes,
                                       hardware.conv_weight_load_cycles);
  return {.cycles = count * pass_cycles,
          .sram_words = count * conv.pixels() * array.words(rows_fed, conv.input_type) +
                        array.words(products * conv.filters, conv.weight_type)};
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
                    (array.cycles(steps) + array.skew_cycles()),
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
  const int64_t pass_cycles = hardware.conv_rows + array.cycles(conv.filters) + array.skew_cycles();
  return {.cycles = conv.groups * folds * pixel_folds * pass_cycles,
          .sram_words = conv.groups * folds * (inputs + pixel_folds * weights)};
}

Demand array_demand(const Conv& conv, const Array& array) {
  switch (array.hardware.conv_array) {
    case ArrayKind::weight_stationary:  // The weights shift in first, one row a cycle.
      return holding_weights(conv, array.hardware.conv_rows + array.skew_cycles(), array);
    case ArrayKind::output_stationary: return holding_outputs(conv, array);
    case ArrayKind::input_stationary: return holding_inputs(conv, array);
    case ArrayKind::dot_product: break;
  }
  return holding_weights(conv, 0, array);
}

bool suits_depthwise_mode(const Conv& conv, const Hardware& hardware) {
  return hardware.conv_depthwise_macs > 0 && conv.channels == 1 && conv.groups > 1;
}

/// A lane has one output channel, and several of its taps.
Passes depthwise_passes(const Conv& conv, const Hardware& hardware) {
  const int64_t lanes = std::min(hardware.conv_depthwise_macs, hardware.conv_cols);
  return {ceil_div(conv.taps(), hardware.conv_depthwise_macs / lanes),
          ceil_div(conv.groups * conv.filters, lanes)};
}

/// The window slides along a row in registers, so each pixel reads only the taps that are new.
Demand depthwise_demand(const Conv& conv, const Hardware& hardware, const Array& array) {
  const Passes passes = depthwise_passes(conv, hardware);
  const ConvAxis& width = conv.axes[2];
  const int64_t new_columns =
      width.dilation == 1 ? std::min(width.stride, width.kernel) : width.kernel;
  const int64_t new_taps = std::max(conv.taps() / width.kernel * new_columns, passes.reduction);
  const int64_t tap_words = array.words(ceil_div(conv.groups, passes.columns), conv.input_type);
  const double pixels_per_cycle = std::min(hardware.rate_of(conv.input_type), 1.0);
  const int64_t pass_cycles =
      std::max(cycles_at(conv.pixels(), pixels_per_cycle), hardware.conv_weight_load_cycles);
  return {.cycles = passes.count() * pass_cycles,
          .sram_words = passes.columns * conv.pixels() * new_taps * tap_words +
                        array.words(conv.taps() * conv.groups * conv.filters, conv.weight_type)};
}

bool takes_depthwise_mode(const Conv& conv, const Hardware& hardware, const Array& array) {
  return suits_depthwise_mode(conv, hardware) &&
         depthwise_demand(conv, hardware, array).cycles < array_demand(conv, array).cycles;
}

/// Whether any tile could share the array among groups. The thinnest is a last, short block.
bool may_pack_groups(const Conv& conv, const Array& array) {
  const Hardware& hardware = array.hardware;
  const bool holds_weights = hardware.conv_array == ArrayKind::dot_product ||
                             hardware.conv_array == ArrayKind::weight_stationary;
  const int64_t thinnest = array.skipping.kept_of((conv.channels - 1) % hardware.conv_rows + 1);
  return holds_weights && hardware.conv_group_packing && conv.groups > 1 &&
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
  return takes_depthwise_mode(conv, hardware, Array(conv, hardware));
}

[[gnu::flatten]] Demand demand(const Conv& conv, const Hardware& hardware) {
  const Array array(conv, hardware);
  Demand result = takes_depthwise_mode(conv, hardware, array)
                      ? depthwise_demand(conv, hardware, array)
                      : array_demand(conv, array);
  result.cycles += hardware.conv_startup_cycles;
  return result;
}

int64_t least_cycles(const Conv& conv, const Hardware& hardware) {
  const Array array(conv, hardware);
  if (suits_depthwise_mode(conv, hardware)) return least_depthwise_cycles(conv, hardware, array);
  const int64_t untiled = array_demand(conv, array).cycles;
  if (!may_pack_groups(conv, array)) return untiled;
  // Parts of the reduction can pack more groups than the whole does, but none overfills a pass.
  const int64_t groups = std::min(conv.groups, hardware.conv_cols / conv.filters);
  const int64_t depth = conv.channels * packed_taps(conv, hardware.conv_tap_packing);
  const int64_t full_passes =
      ceil_div(conv.groups * array.skipping.kept_of(conv.channels * conv.taps()),
               std::min(array.rows, groups * depth));
  return untiled / passes_of(conv, array).count() * full_passes;
}

// Each pass along the reduction reads and writes every sum, except that a new chain reads nothing.
[[gnu::flatten]] int64_t accumulator_accesses(const Conv& conv, const Hardware& hardware) {
  const Array array(conv, hardware);
  int64_t updates = passes_of(conv, array).reduction;
  if (hardware.conv_array == ArrayKind::output_stationary) updates = 1;
  if (hardware.conv_array == ArrayKind::input_stationary)
    updates = tap_packed_passes(conv, array).reduction;
  if (takes_depthwise_mode(conv, hardware, array))
    updates = depthwise_passes(conv, hardware).reduction;
  return conv.pixels() * conv.groups * conv.filters * (2 * updates - (conv.accumulate ? 0 : 1));
}

}  // namespace stridesim::isa
