#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/names.hpp"
#include "lowering/options.hpp"

// Everything that the compiler decides about a network, as a plain value. The same schedule of the
// same network on the same hardware always gives the same program.
namespace stridesim::schedule {

/// Every Conv is tiled over batch, depth, height and width.
inline constexpr std::size_t kPixelAxes = 4;

template <class T>
using PerPixelAxis = std::array<T, kPixelAxes>;

/// The output channels of a tile: whole groups, or some filters of one group.
struct ColumnTile {
  int64_t groups = 1;
  int64_t filters = 1;

  int64_t count() const { return groups * filters; }
  bool operator==(const ColumnTile&) const = default;
};

/// Some of an output's products: whole blocks of channels, and a box of the kernel's taps.
struct ReductionTile {
  int64_t channels = 1;
  PerPixelAxis<int64_t> taps{1, 1, 1, 1};

  bool operator==(const ReductionTile&) const = default;
};

/// The work of one conv instruction.
struct ConvTile {
  PerPixelAxis<int64_t> pixels{1, 1, 1, 1};
  ColumnTile columns;
  ReductionTile reduction;

  bool operator==(const ConvTile&) const = default;
};

/// Which tiles the outer loop goes over. Groups are always outside it, and the reduction innermost,
/// so that sums never leave the accumulators.
enum class Outer { pixels, filters };
constexpr auto names_of(Outer /*tag*/) { return spelled("pixels", "filters"); }

/// What the loads fetch where stride > kernel. Only a `skip` engine has a choice.
enum class Fetch {
  taps,  ///< Only the pixels under a tap.
  rows,  ///< The rows under a tap, each of them whole.
  all,   ///< Every pixel from a tile's first window to its last.
};
constexpr auto names_of(Fetch /*tag*/) { return spelled("taps", "rows", "all"); }

/// How many tiles of each operand are on chip at once. A tile is loaded again only if it has lost
/// its slot. An operand that is used where it lies, or that is absent, has 0.
struct Slots {
  int64_t weights = 0;
  int64_t input = 0;
  int64_t residual = 0;
  int64_t output = 0;
  int64_t lists = 0;  ///< For each list by output channel: bias, scales and zero points.
  int64_t sums = 0;   ///< In the accumulators.

  bool operator==(const Slots&) const = default;
};

struct ConvPlan {
  ConvTile tile;
  Outer outer = Outer::pixels;
  Slots slots;
  Fetch fetch = Fetch::taps;

  /// Under conv.wait_for_input: the outputs whose whole input is brought on chip at once.
  std::optional<PerPixelAxis<int64_t>> band;

  bool operator==(const ConvPlan&) const = default;
};

/// A step that touches each element about once takes the largest tiles that its buffers can hold.
struct StreamPlan {
  int64_t buffer_bytes = 0;

  bool operator==(const StreamPlan&) const = default;
};

using Plan = std::variant<ConvPlan, StreamPlan>;

/// Where a tensor lies from the step that writes it to the last that reads it.
enum class Home {
  memory,
  sram,
  residual,  ///< In SRAM, over the residual that its Conv adds and that nothing reads afterwards.
  stripes,   ///< In a rolling buffer of its group, a few rows at a time.
};
constexpr auto names_of(Home /*tag*/) { return spelled("memory", "sram", "residual", "stripes"); }

/// A `conv` takes a batch of matrix products as its groups, and a `matmul` one by one.
enum class StepKind {
  conv,
  matmul,
  map,
  pool,
  pad,
  slice,
  copy,
  lookup,
  overwrite,
  sort,
  resample
};
constexpr auto names_of(StepKind /*tag*/) {
  return spelled("conv", "matmul", "map", "pool", "pad", "slice", "copy", "lookup", "overwrite",
                 "sort", "resample");
}

/// Such a step has a ConvPlan, and the others a StreamPlan.
constexpr bool is_on_engine(StepKind kind) { return kind <= StepKind::matmul; }

enum class SplitBy { rows, filters };
constexpr auto names_of(SplitBy /*tag*/) { return spelled("rows", "filters"); }

/// The first so many cores each make an even share of a step, under one plan. A result in SRAM
/// then lies spread over them.
struct CoreSplit {
  int64_t cores = 1;
  SplitBy by = SplitBy::rows;

  bool operator==(const CoreSplit&) const = default;
};

/// The making of one tensor.
struct Step {
  StepKind kind = StepKind::conv;
  Home result = Home::memory;
  Plan plan;
  CoreSplit split;

  bool operator==(const Step&) const = default;
};

/// A node of the source network that has work to do.
struct Layer {
  std::string name;  ///< The node's, with "#2", "#3", … if earlier ones have it too.
  std::optional<Lowering> lowering;  ///< Only for a Conv that needs one, and never `auto`.
  std::vector<Step> steps;

  bool operator==(const Layer&) const = default;
};

inline constexpr int64_t kStripeLimit = 1 << 16;

/// Layers that run together.
struct Group {
  std::vector<Layer> layers;
  /// With more than one, the steps take turns, each with that share of its rows. A group of one
  /// stripe has one layer.
  int64_t stripes = 1;

  bool operator==(const Group&) const = default;
};

struct Schedule {
  std::vector<Group> groups;  ///< In the order in which they run.

  bool operator==(const Schedule&) const = default;
};

/// Calls `visit` with each layer in turn.
template <class AnySchedule, class Visit>
void for_each_layer(AnySchedule& schedule, Visit visit) {
  for (auto& group : schedule.groups) {
    for (auto& layer : group.layers) visit(layer);
  }
}

/// Whether any group runs in stripes.
bool has_stripes(const Schedule& schedule);

/// Less the groups in which a layer has a lowering, unless it is `own`.
Schedule without_other_lowerings(Schedule schedule, std::optional<Lowering> own);

/// What a user fixes: a schedule of some layers, or of all. The compiler decides the others.
struct Pins {
  std::string origin;  ///< The file, for messages.
  Schedule schedule;
  int64_t version = 0;  ///< Of the file's format; 0 without a file.
};

/// What the cost model expects of one step.
struct Forecast {
  int64_t cycles = 0;      ///< From the end of the step before to its own.
  int64_t sram_bytes = 0;  ///< Its buffers, and the tensors that are on chip meanwhile.
};

struct Decision {
  Schedule schedule;
  std::vector<Forecast> forecasts;  ///< One for each step, in order.
};

}  // namespace stridesim::schedule
