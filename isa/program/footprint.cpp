#include "isa/program/footprint.hpp"

#include <algorithm>

#include "isa/program/transfer.hpp"

namespace stridesim::isa {
namespace {

/// Takes a loop into the run if its turns touch or overlap.
bool absorb(StridedCopy& runs, int64_t count, int64_t pitch) {
  if (count > 1 && pitch > runs.run_bytes) return false;
  runs.run_bytes += (count - 1) * pitch;
  return true;
}

// Order does not matter to a set of bytes, so the loops are sorted for the run to take the most.
void absorb_loops(StridedCopy& runs) {
  std::vector<Level>& levels = runs.levels;
  if (levels.size() > 1) std::ranges::sort(levels, std::ranges::greater{}, &Level::source_pitch);
  while (!levels.empty() && absorb(runs, levels.back().count, levels.back().source_pitch)) {
    levels.pop_back();
  }
}

/// Writes an operation's accesses over the first of `accesses`. Loops are best given from the
/// innermost out, since most then join the run at once.
class Collector {
 public:
  explicit Collector(std::vector<Access>& accesses) : accesses_(accesses) {}

  std::span<const Access> finish() {
    const std::span used = std::span(accesses_).first(count_);
    for (Access& access : used) {
      if (!access.runs.levels.empty()) absorb_loops(access.runs);
    }
    return used;
  }

  void operator()(const Transfer& transfer) {
    const std::optional<Indices>& indices = transfer.indices;
    const bool stores = transfer.route == Route::store;
    add_source(transfer);
    if (indices) {
      // Any row of the table may be touched.
      repeat(stores ? indices->count : indices->rows, indices->source_pitch);
      add(Space::sram, kReads, indices->address, bytes_of(indices->type));
      repeat(indices->count, indices->pitch);
    }
    // The rows that a store does not name keep their content, so they must have one.
    if (stores && indices) add_target(transfer, kReads);
    if (transfer.route != Route::discard) add_target(transfer, kWrites);
  }

  void operator()(const Conv& conv) {
    add(Space::sram, kReads, conv.input, conv.groups * conv.channels * bytes_of(conv.input_type));
    for (auto axis = conv.axes.rbegin(); axis != conv.axes.rend(); ++axis) repeat_windows(*axis);
    repeat(conv.batch, conv.batch_pitch);

    const int64_t columns = conv.groups * conv.filters;
    read_packed(conv.weights, conv.taps() * conv.channels * columns, conv.weight_type);
    read_packed(conv.weight_zero_points, columns, ElementType::int32);
    const int64_t sum_bytes = conv.pixels() * columns * bytes_of(ElementType::fp32);
    if (conv.accumulate) add(Space::accumulators, kReads, conv.accumulators, sum_bytes);
    add(Space::accumulators, kWrites, conv.accumulators, sum_bytes);
  }

  void operator()(const Drain& drain) {
    add(Space::accumulators, kReads, drain.accumulators, drain.shape);
    read_packed(drain.bias, drain.shape.back(), drain.bias_type());
    read_packed(drain.scales, drain.shape.back(), drain.scale_type());
    read_packed(drain.table, kTableBytes, ElementType::uint8);
    if (drain.residual) add(Space::sram, kReads, *drain.residual, drain.shape);
    add(Space::sram, kWrites, drain.output, drain.shape);
  }

  void operator()(const SramOperation auto& operation) {
    operation.for_each_operand(
        [&](std::string_view /*field*/, const Operand& operand, const Shape& shape, Use use) {
          add(Space::sram, use == Use::writes, operand, shape);
        });
  }

 private:
  static constexpr bool kReads = false;
  static constexpr bool kWrites = true;

  void add_source(const Transfer& transfer) {
    const bool from_memory = transfer.route == Route::load || transfer.route == Route::discard;
    const Space space = from_memory ? Space::memory : Space::sram;
    if (!slices(transfer)) return add_box(space, transfer);
    for (const StridedCopy& copy : descriptors(transfer)) {
      add(space, kReads, copy.source, copy.run_bytes);
      for (const Level& level : copy.levels) repeat(level.count, level.source_pitch);
    }
  }

  void add_target(const Transfer& transfer, bool writes) {
    const bool stores = transfer.route == Route::store;
    add(stores ? Space::memory : Space::sram, writes, transfer.target, bytes_of(transfer.type));
    for (auto axis = transfer.axes.rbegin(); axis != transfer.axes.rend(); ++axis) {
      repeat(axis->count, axis->target_pitch);
    }
    if (const std::optional<Indices>& indices = transfer.indices)
      repeat(stores ? indices->rows : indices->count, indices->target_pitch);
  }

  /// The source of a transfer that does not slice: a box, unless it is all padding.
  void add_box(Space space, const Transfer& transfer) {
    add(space, kReads, transfer.source, bytes_of(transfer.type));
    for (auto axis = transfer.axes.rbegin(); axis != transfer.axes.rend(); ++axis) {
      const int64_t first = std::max<int64_t>(axis->first, 0);
      const int64_t end = std::min(axis->first + axis->count, axis->size);
      if (end <= first) {
        --count_;
        return;
      }
      latest().source += first * axis->source_pitch;
      repeat(end - first, axis->source_pitch);
    }
  }

  void read_packed(std::optional<int64_t> address, int64_t count, ElementType type) {
    if (address) add(Space::sram, kReads, *address, count * bytes_of(type));
  }

  void add(Space space, bool writes, const Operand& operand, const Shape& shape) {
    add(space, writes, operand.address, bytes_of(operand.type));
    for (std::size_t axis = shape.size(); axis-- > 0;) repeat(shape[axis], operand.pitches[axis]);
  }

  void add(Space space, bool writes, int64_t address, int64_t run_bytes) {
    if (count_ == accesses_.size()) accesses_.emplace_back();
    Access& access = accesses_[count_++];
    access.space = space;
    access.writes = writes;
    access.runs.source = address;
    access.runs.run_bytes = run_bytes;
    access.runs.levels.clear();
  }

  StridedCopy& latest() { return accesses_[count_ - 1].runs; }

  void repeat(int64_t count, int64_t pitch) {
    if (!absorb(latest(), count, pitch)) latest().levels.push_back({count, pitch});
  }

  void repeat_windows(const ConvAxis& axis) {
    if (axis.dilation == 1 && axis.stride <= axis.kernel) {
      return repeat((axis.outputs - 1) * axis.stride + axis.kernel, axis.pitch);
    }
    repeat(axis.outputs, axis.stride * axis.pitch);
    repeat(axis.kernel, axis.dilation * axis.pitch);
  }

  std::vector<Access>& accesses_;
  std::size_t count_ = 0;
};

}  // namespace

StridedCopy as_set(StridedCopy runs) {
  std::erase_if(runs.levels, [](const Level& level) { return level.count == 1; });
  absorb_loops(runs);
  return runs;
}

std::vector<Access> footprint(const Operation& operation) {
  Footprints footprints;
  const std::span<const Access> accesses = footprints.of(operation);
  return {accesses.begin(), accesses.end()};
}

[[gnu::flatten]] std::span<const Access> Footprints::of(const Operation& operation) {
  Collector collector(accesses_);
  std::visit(collector, operation);
  return collector.finish();
}

}  // namespace stridesim::isa
