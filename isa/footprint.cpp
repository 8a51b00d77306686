#include "isa/footprint.hpp"

#include <algorithm>
#include <utility>

#include "isa/transfer.hpp"

namespace stridesim::isa {
namespace {

class Collector {
 public:
  Collector() { accesses_.reserve(kUsualAccesses); }

  std::vector<Access> take() { return std::move(accesses_); }

  void operator()(const Transfer& transfer) {
    const bool from_memory = transfer.route == Route::load || transfer.route == Route::discard;
    for (StridedCopy& copy : descriptors(transfer)) {
      add(from_memory ? Space::memory : Space::sram, kReads, std::move(copy));
    }
    if (transfer.route == Route::discard) return;
    StridedCopy target{.source = transfer.target, .run_bytes = bytes_of(transfer.type)};
    target.levels.reserve(transfer.axes.size());
    for (const TransferAxis& axis : transfer.axes) {
      target.levels.push_back({axis.count, axis.target_pitch});
    }
    add(transfer.route == Route::store ? Space::memory : Space::sram, kWrites, std::move(target));
  }

  void operator()(const Conv& conv) {
    StridedCopy input{.source = conv.input,
                      .run_bytes = conv.groups * conv.channels * bytes_of(conv.input_type),
                      .levels = {{conv.batch, conv.batch_pitch}}};
    for (const ConvAxis& axis : conv.axes) add_windows(input, axis);
    add(Space::sram, kReads, std::move(input));

    const int64_t columns = conv.groups * conv.filters;
    read_packed(conv.weights, conv.taps() * conv.channels * columns, conv.weight_type);
    read_packed(conv.weight_zero_points, columns, ElementType::int32);
    const StridedCopy sums{.source = conv.accumulators,
                           .run_bytes = conv.pixels() * columns * bytes_of(ElementType::fp32)};
    if (conv.accumulate) add(Space::accumulators, kReads, sums);
    add(Space::accumulators, kWrites, sums);
  }

  void operator()(const Drain& drain) {
    add(Space::accumulators, kReads, runs_of(drain.accumulators, drain.shape));
    read_packed(drain.bias, drain.shape.back(), drain.bias_type());
    read_packed(drain.scales, drain.shape.back(), ElementType::fp32);
    if (drain.residual) add(Space::sram, kReads, runs_of(*drain.residual, drain.shape));
    add(Space::sram, kWrites, runs_of(drain.output, drain.shape));
  }

  void operator()(const Map& map) {
    for (const Operand& input : map.inputs) add(Space::sram, kReads, runs_of(input, map.shape));
    add(Space::sram, kWrites, runs_of(map.output, map.shape));
  }

  void operator()(const Reduce& reduce) {
    Shape loops = reduce.shape;
    loops.insert(loops.end(), reduce.window.begin(), reduce.window.end());
    add(Space::sram, kReads, runs_of(reduce.input, loops));
    if (reduce.partial) add(Space::sram, kReads, runs_of(*reduce.partial, reduce.shape));
    add(Space::sram, kWrites, runs_of(reduce.output, reduce.shape));
  }

 private:
  static constexpr std::size_t kUsualAccesses = 5;
  static constexpr bool kReads = false;
  static constexpr bool kWrites = true;

  static StridedCopy runs_of(const Operand& operand, const Shape& shape) {
    StridedCopy runs{.source = operand.address, .run_bytes = bytes_of(operand.type)};
    runs.levels.reserve(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      runs.levels.push_back({shape[axis], operand.pitches[axis]});
    }
    return runs;
  }

  static void add_windows(StridedCopy& runs, const ConvAxis& axis) {
    if (axis.dilation == 1 && axis.stride <= axis.kernel) {
      runs.levels.push_back({(axis.outputs - 1) * axis.stride + axis.kernel, axis.pitch});
      return;
    }
    runs.levels.push_back({axis.outputs, axis.stride * axis.pitch});
    runs.levels.push_back({axis.kernel, axis.dilation * axis.pitch});
  }

  void read_packed(std::optional<int64_t> address, int64_t count, ElementType type) {
    if (address)
      add(Space::sram, kReads, {.source = *address, .run_bytes = count * bytes_of(type)});
  }

  void add(Space space, bool writes, StridedCopy runs) {
    accesses_.push_back({space, writes, as_set(std::move(runs))});
  }

  std::vector<Access> accesses_;
};

}  // namespace

// Order does not matter to a set of bytes, so loops are sorted, and those that repeat or overlap
// their neighbours are absorbed.
StridedCopy as_set(StridedCopy runs) {
  std::erase_if(runs.levels, [](const Level& l) { return l.count == 1 || l.source_pitch == 0; });
  std::ranges::sort(runs.levels, std::ranges::greater{}, &Level::source_pitch);
  while (!runs.levels.empty() && runs.levels.back().source_pitch <= runs.run_bytes) {
    runs.run_bytes += (runs.levels.back().count - 1) * runs.levels.back().source_pitch;
    runs.levels.pop_back();
  }
  return runs;
}

int64_t Access::end() const {
  int64_t last = runs.source;
  for (const Level& level : runs.levels) last += (level.count - 1) * level.source_pitch;
  return last + runs.run_bytes;
}

std::vector<Access> footprint(const Operation& operation) {
  Collector collector;
  std::visit(collector, operation);
  return collector.take();
}

}  // namespace stridesim::isa
