#pragma once

#include <array>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "base/element.hpp"
#include "base/fixed_point.hpp"
#include "base/function.hpp"
#include "base/integers.hpp"
#include "base/names.hpp"
#include "base/sparsity.hpp"

// The NPU's instructions. Addresses and pitches are in bytes and never negative.
namespace stridesim::isa {

enum class Space { memory, sram, accumulators };
constexpr auto names_of(Space /*tag*/) { return spelled("memory", "sram", "accumulators"); }

/// Each queue starts and retires its instructions in program order. Ties break in this order.
enum class Queue { load, weights, move, conv, output, vector, store };
constexpr auto names_of(Queue /*tag*/) {
  return spelled("load", "weights", "move", "conv", "output", "vector", "store");
}

inline constexpr std::array kMemoryQueues{Queue::load, Queue::weights, Queue::store};

/// One axis of a transfer. Target position j takes the source position
///     first + (j / kernel) · stride + (j % kernel) · dilation,
/// or the fill value where that is outside [0, size).
struct TransferAxis {
  int64_t count = 1;  ///< Target positions; a multiple of `kernel`.
  int64_t source_pitch = 0;
  int64_t target_pitch = 0;
  int64_t first = 0;
  int64_t size = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;

  /// An axis that is copied as it is.
  static TransferAxis plain(int64_t count, int64_t source_pitch, int64_t target_pitch) {
    return {
        .count = count, .source_pitch = source_pitch, .target_pitch = target_pitch, .size = count};
  }

  bool slices() const { return kernel != 1 || stride != 1; }
  bool keeps_taps() const {
    return kernel > 1 && count > kernel && (stride != kernel || dilation > 1);
  }
  bool is_plain() const { return !slices() && first >= 0 && count <= size - first; }
  bool operator==(const TransferAxis&) const = default;
};

enum class Route {
  load,     ///< memory → slice unit → pad unit → SRAM
  discard,  ///< memory → nowhere: the skipped pixels that a `dense` engine fetches
  move,     ///< SRAM → slice unit → pad unit → SRAM
  store,    ///< SRAM → memory; neither slices nor pads
};
constexpr auto names_of(Route /*tag*/) { return spelled("load", "discard", "move", "store"); }

/// Repeats a transfer for each of `count` indices in SRAM, which choose rows of a table. Turn j
/// reads at index[j] · source_pitch past the source, and writes at j · target_pitch past the
/// target. The table of a store is its target, so there the index and j change places. A negative
/// index counts from the table's end.
struct Indices {
  int64_t address = 0;
  ElementType type = ElementType::int64;
  int64_t pitch = 0;  ///< Between indices.
  int64_t count = 1;
  int64_t rows = 1;  ///< Of the table.
  int64_t source_pitch = 0;
  int64_t target_pitch = 0;
  int64_t first = 0;  ///< The turns of the same lookup that came before. It changes no value.

  /// Timing never sees data, so it takes a turn to read this row. Steps of the golden ratio scatter
  /// the rows evenly over the table.
  int64_t stand_in(int64_t turn) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t share = static_cast<std::uint64_t>(first + turn) * kGoldenRatio >> 32;
    return static_cast<int64_t>(share * static_cast<std::uint64_t>(rows) >> 32);
  }

  bool operator==(const Indices&) const = default;
};

struct Transfer {
  Route route = Route::load;
  ElementType type = ElementType::fp16;
  int64_t source = 0;  ///< The address of source position 0 on every axis.
  int64_t target = 0;
  std::vector<TransferAxis> axes;  ///< Outermost first.
  float fill = 0;                  ///< The stored value of padding.
  bool native_skip = false;        ///< A `skip` engine does the slicing, not the slice unit.
  bool weight_channel = false;     ///< A load on the weights queue, which neither slices nor pads.
  /// It reads them as it starts, and so first waits for its queue to empty.
  std::optional<Indices> indices;
  /// Above 1, a load of one run passes the weight decoder, and is timed as this many times fewer
  /// bytes of memory.
  double compression = 1;
  bool dequantizes = false;  ///< It passes the dequantiser instead.

  int64_t turns() const { return indices ? indices->count : 1; }
  /// With indices: the pitch between the table's rows, and that between turns on the other side.
  int64_t table_pitch() const {
    return route == Route::store ? indices.value().target_pitch : indices.value().source_pitch;
  }
  int64_t turn_pitch() const {
    return route == Route::store ? indices.value().source_pitch : indices.value().target_pitch;
  }

  bool operator==(const Transfer&) const = default;
};

struct ConvAxis {
  int64_t outputs = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pitch = 0;  ///< Between input pixels.
  /// For a `lines` engine that goes on from an earlier tile: the pixels between the two, which it
  /// streams too, or minus the rows that its line buffers still hold. It changes no value.
  int64_t lead = 0;

  bool operator==(const ConvAxis&) const = default;
};

/// Multiplies a tile in SRAM into the accumulators. There is no padding.
///
///     input         [batch][depth][height][width][group][channel], the last two packed
///     weights       [block of channels][kd][kh][kw][channel in block][group][filter], packed;
///                   the last block may be short
///     accumulators  [batch][depth][height][width][group][filter], packed, fp32 or int32
///
/// Each output is one chain of fused multiply-adds in the weights' order.
struct Conv {
  static constexpr std::string_view kKeyword = "conv";
  static constexpr Queue kQueue = Queue::conv;

  ElementType input_type = ElementType::fp16;
  ElementType weight_type = ElementType::fp16;  ///< Differs from the input's only in signedness.
  int64_t input = 0;
  int64_t weights = 0;
  int64_t accumulators = 0;
  int64_t batch = 1;
  int64_t batch_pitch = 0;
  std::array<ConvAxis, 3> axes;  ///< Depth, height, width.
  int64_t groups = 1;
  int64_t channels = 1;          ///< Inputs of a group.
  int64_t filters = 1;           ///< Outputs of a group.
  int64_t block = 1;             ///< Channels in a block of the weights' order.
  bool accumulate = false;       ///< Continues the chains in the accumulators, or starts them at 0.
  int64_t input_zero_point = 0;  ///< Taken from each integer input.
  std::optional<int64_t> weight_zero_points;  ///< In SRAM: an int32 for each output channel.

  /// With a `pixel_count`, it computes only so many of the pixels, from `first_pixel` in row-major
  /// order, and the accumulators hold just those.
  int64_t first_pixel = 0;
  std::optional<int64_t> pixel_count;
  Sparsity sparsity;  ///< What the timing takes the weights to have. It changes no value.

  int64_t box_pixels() const { return batch * axes[0].outputs * axes[1].outputs * axes[2].outputs; }
  int64_t pixels() const { return pixel_count ? *pixel_count : box_pixels(); }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t macs() const { return pixels() * taps() * channels * groups * filters; }
  bool operator==(const Conv&) const = default;
};

/// A strided array. The instruction gives its shape; a pitch of 0 repeats an element.
struct Operand {
  int64_t address = 0;
  ElementType type = ElementType::fp16;
  Pitches pitches;
  std::optional<Quantization> quantization;  ///< Undone on reading and applied on writing.

  bool is_integer() const { return !is_float(type) && !quantization; }

  bool operator==(const Operand&) const = default;
};

inline constexpr int64_t kTableBytes = 256;

/// The output stage: accumulators → SRAM. The last axis is the channel, packed in every operand.
///
///     v = accumulator + bias; in int32 this wraps around, unless there are scales
///     v = v · scale, in fp32, if there are scales; for an 8-bit output, rounded to nearest even
///         with `zero_point` added
///     v = clamp(v as the output's type)
///     v = residual_clamp(v + residual as the output's type), if there is a residual
///     v = table[v's byte], if there is a table
///
/// Clamps and the residual work on stored values, and 8-bit results saturate.
/// With `fixed_point`, the scales are packed Multipliers, and there is no fp32 step.
struct Drain {
  static constexpr std::string_view kKeyword = "drain";
  static constexpr Queue kQueue = Queue::output;

  Shape shape;
  Operand accumulators;
  Operand output;
  std::optional<int64_t> bias;    ///< In SRAM, by channel: int32 for int32 sums, else as `output`.
  std::optional<int64_t> scales;  ///< In SRAM, by channel: fp32.
  int64_t zero_point = 0;
  Clamp clamp;
  std::optional<Operand> residual;
  Clamp residual_clamp;
  std::optional<int64_t> table;  ///< In SRAM, for an 8-bit output.
  bool fixed_point = false;

  ElementType scale_type() const { return fixed_point ? ElementType::int64 : ElementType::fp32; }
  ElementType bias_type() const {
    return is_float(accumulators.type) ? output.type : ElementType::int32;
  }
  bool operator==(const Drain&) const = default;
};

enum class Use { reads, writes };

/// An operation from SRAM to SRAM describes itself. Its text form, its footprint, the checks of its
/// operands and its unit all follow from that. Its reads come before its writes.
template <class T>
concept SramOperation = requires(const T& operation) {
  operation.for_each_operand([](std::string_view, const Operand&, const Shape&, Use) {});
};

/// The vector unit applies a function to each element, from SRAM to SRAM. It computes in fp32, or
/// exactly if every operand is an integer without a quantisation. A result that it then
/// quantises may first be rounded to a `grid`, and then clamped.
struct Map {
  static constexpr std::string_view kKeyword = "map";
  static constexpr Queue kQueue = Queue::vector;

  Function function = Function::copy;
  float alpha = 0;
  float beta = 0;
  Shape shape;
  std::vector<Operand> inputs;
  Operand output;
  std::optional<Grid> grid;
  Clamp clamp;
  std::optional<FixedPoint> fixed_point;

  static void fields(auto& field) {
    field("function", &Map::function);
    field("alpha", &Map::alpha);
    field("beta", &Map::beta);
    field("shape", &Map::shape);
    field("inputs", &Map::inputs);
    field("output", &Map::output);
    field("grid", &Map::grid);
    field("clamp", &Map::clamp);
    field("fixed_point", &Map::fixed_point);
  }

  void for_each_operand(auto visit) const {
    for (const Operand& input : inputs) visit("inputs", input, shape, Use::reads);
    visit("output", output, shape, Use::writes);
  }

  bool operator==(const Map&) const = default;
};

/// The vector unit folds a window into each output element, in row-major order of the window, from
/// SRAM to SRAM. It computes as for a Map.
struct Reduce {
  static constexpr std::string_view kKeyword = "reduce";
  static constexpr Queue kQueue = Queue::vector;

  Reduction reduction = Reduction::sum;
  Shape shape;
  Shape window;
  Operand input;                   ///< Its pitches cover `shape`, then `window`.
  std::optional<Operand> partial;  ///< Where an earlier part of the window left its result.
  float divisor = 1;               ///< Applied last.
  Operand output;                  ///< May be `partial` itself.
  std::optional<FixedPoint> fixed_point;

  static void fields(auto& field) {
    field("reduction", &Reduce::reduction);
    field("shape", &Reduce::shape);
    field("window", &Reduce::window);
    field("input", &Reduce::input);
    field("partial", &Reduce::partial);
    field("divisor", &Reduce::divisor);
    field("output", &Reduce::output);
    field("fixed_point", &Reduce::fixed_point);
  }

  Shape loops() const {
    Shape all = shape;
    all.insert(all.end(), window.begin(), window.end());
    return all;
  }

  void for_each_operand(auto visit) const {
    visit("input", input, loops(), Use::reads);
    if (partial) visit("partial", *partial, shape, Use::reads);
    visit("output", output, shape, Use::writes);
  }

  bool operator==(const Reduce&) const = default;
};

/// The vector unit sorts each row of `length` elements, and writes where in the row the first few
/// came from, from SRAM to SRAM.
struct Sort {
  static constexpr std::string_view kKeyword = "sort";
  static constexpr Queue kQueue = Queue::vector;

  Shape shape;  ///< Of the rows.
  int64_t length = 1;
  Ranking ranking;
  Operand input;   ///< Its pitches cover `shape`, then the row.
  Operand output;  ///< Its pitches cover `shape`, then the kept places.

  Shape input_shape() const { return with_last(length); }
  Shape output_shape() const { return with_last(ranking.keep); }
  Shape with_last(int64_t size) const {
    Shape whole = shape;
    whole.push_back(size);
    return whole;
  }

  static void fields(auto& field) {
    field("shape", &Sort::shape);
    field("length", &Sort::length);
    field("ranking", &Sort::ranking);
    field("input", &Sort::input);
    field("output", &Sort::output);
  }

  void for_each_operand(auto visit) const {
    visit("input", input, input_shape(), Use::reads);
    visit("output", output, output_shape(), Use::writes);
  }

  bool operator==(const Sort&) const = default;
};

using Operation = std::variant<Transfer, Conv, Drain, Map, Reduce, Sort>;

/// What an instruction is for. It changes no behaviour: reports use it to name lost cycles.
enum class Role { compute, input, weights, output, pad, slice };
constexpr auto names_of(Role /*tag*/) {
  return spelled("compute", "input", "weights", "output", "pad", "slice");
}

/// For each queue, a number of its instructions.
using QueueCounts = PerEnum<Queue, int64_t>;

/// Until a queue of another core has retired so many instructions.
struct CoreWait {
  std::int32_t core = 0;
  Queue queue = Queue::store;
  int64_t count = 0;

  bool operator==(const CoreWait&) const = default;
};

struct Instruction {
  Operation operation;
  QueueCounts waits;  ///< It starts once each queue of its core has retired this many.
  int64_t layer = 0;  ///< An index into Program::layers.
  Role role = Role::compute;
  std::int32_t core = 0;
  std::vector<CoreWait> core_waits;

  bool operator==(const Instruction&) const = default;
};

Queue queue_of(const Operation& operation);

/// One more than the highest core that any of them runs on or waits for.
int64_t cores_in(std::span<const Instruction> instructions);

/// Whether the vector unit computes it exactly, in integers.
bool is_on_integers(const Map& map);
bool is_on_integers(const Reduce& reduce);

}  // namespace stridesim::isa
