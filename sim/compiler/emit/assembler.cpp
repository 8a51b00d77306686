#include "compiler/emit/assembler.hpp"

#include <algorithm>
#include <utility>

#include "compiler/emit/synchronise.hpp"
#include "isa/program/transfer.hpp"

namespace stridesim::compiler {
namespace {

/// `order` is that of the side in memory, so that requests go out in address order.
isa::Transfer transfer_of(isa::Route route, const View& source, const TileRead& read,
                          const View& target, const AxisOrder& order) {
  // An axis that needs neither unit is written plainly, or left out, to keep programs readable.
  const auto is_written = [&](int64_t axis) {
    return read.axes[axis].count > 1 || !read.axes[axis].is_plain(source.shape[axis]) ||
           axis == order.back();
  };
  isa::Transfer transfer{.route = route,
                         .type = source.type,
                         .source = source.address,
                         .target = target.address,
                         .fill = read.fill};
  transfer.axes.reserve(std::ranges::count_if(order, is_written));
  for (const int64_t axis : order) {
    const AxisRead& along = read.axes[axis];
    isa::TransferAxis step{along.count,  source.pitches[axis], target.pitches[axis],
                           along.first,  source.shape[axis],   along.kernel,
                           along.stride, along.dilation};
    if (step.is_plain()) {
      transfer.source += step.first * step.source_pitch;
      step = isa::TransferAxis::plain(step.count, step.source_pitch, step.target_pitch);
    } else if (transfer.source < 0 && step.first > 0) {
      // In a rolling buffer, position 0 would lie before the start of the SRAM.
      const int64_t skipped = std::min(step.first, step.size - 1);
      transfer.source += skipped * step.source_pitch;
      step.first -= skipped;
      step.size -= skipped;
    }
    if (is_written(axis)) transfer.axes.push_back(step);
  }
  transfer.native_skip = read.native_skip && slices(transfer);
  return transfer;
}

}  // namespace

TileRead TileRead::of(std::span<const Range> box) {
  TileRead read;
  read.axes.reserve(box.size());
  for (const Range& range : box) read.axes.push_back({range.first, range.count});
  return read;
}

TileRead TileRead::whole(const Shape& shape) {
  TileRead read;
  read.axes.reserve(shape.size());
  for (const int64_t size : shape) read.axes.push_back({.count = size});
  return read;
}

Shape TileRead::shape() const {
  Shape counts;
  counts.reserve(axes.size());
  for (const AxisRead& axis : axes) counts.push_back(axis.count);
  return counts;
}

std::optional<View> TileRead::in_place(const View& source) const {
  std::vector<Range> box;
  box.reserve(axes.size());
  for (const AxisRead& axis : axes) {
    if (!axis.is_plain(source.shape[box.size()])) return std::nullopt;
    box.push_back({axis.first, axis.count});
  }
  return source.part(box);
}

int64_t Assembler::next_accumulators(int64_t parts) {
  const int64_t sums = hardware_.sums_bytes() / bytes_of(ElementType::fp32) / parts;
  const int64_t following = ceil_div(next_sum_, sums);
  const int64_t part = following < parts ? following : 0;
  next_sum_ = (part + 1) * sums;
  return part * sums * bytes_of(ElementType::fp32);
}

void Assembler::emit(isa::Operation&& operation, isa::Role role) {
  writer_.append({.operation = std::move(operation),
                  .waits = std::exchange(next_waits_, {}),
                  .layer = layer_,
                  .role = role,
                  .core = core_});
}

void Assembler::wait_for_all(isa::Queue queue) { next_waits_[queue] = kAllSoFar; }

void Assembler::fetch(const View& source, const TileRead& read, const View& target,
                      isa::Role role) {
  transfer(source.in_sram() ? isa::Route::move : isa::Route::load, source, read, target, role);
}

void Assembler::look_up(const View& first_row, const View& target, const isa::Indices& indices) {
  isa::Transfer transfer =
      transfer_of(first_row.in_sram() ? isa::Route::move : isa::Route::load, first_row,
                  TileRead::whole(first_row.shape), target, first_row.order());
  transfer.indices = indices;
  emit(std::move(transfer), isa::Role::input);
}

void Assembler::load_weights(isa::Transfer load) {
  load.weight_channel = hardware_.dma_weight_channel;
  emit(std::move(load), isa::Role::weights);
}

void Assembler::discard(const View& source, const TileRead& read) {
  // Padding that is dropped need not be made.
  TileRead inside = read;
  for (std::size_t axis = 0; axis < inside.axes.size(); ++axis) {
    const AxisRead& along = read.axes[axis];
    const int64_t first = std::max<int64_t>(along.first, 0);
    const int64_t end = std::min(along.first + along.count, source.shape[axis]);
    if (end <= first) return;
    inside.axes[axis] = {first, end - first};
  }
  const View nowhere{.shape = inside.shape(), .pitches = Pitches(source.shape.size())};
  transfer(isa::Route::discard, source, inside, nowhere, isa::Role::input);
}

void Assembler::store(const View& source, const View& target, isa::Role role) {
  transfer(isa::Route::store, source, TileRead::whole(source.shape), target, role);
}

void Assembler::store_at(const View& source, const View& target, const isa::Indices& indices) {
  isa::Transfer transfer =
      transfer_of(isa::Route::store, source, TileRead::whole(source.shape), target, target.order());
  transfer.indices = indices;
  emit(std::move(transfer), isa::Role::output);
}

void Assembler::transfer(isa::Route route, const View& source, const TileRead& read,
                         const View& target, isa::Role role) {
  const View& in_memory = route == isa::Route::store ? target : source;
  if (in_memory.planes) return transfer_planes(route, source, read, target, role);
  isa::Transfer transfer = transfer_of(route, source, read, target, in_memory.order());
  transfer.weight_channel =
      hardware_.dma_weight_channel && route == isa::Route::load && role == isa::Role::weights;
  emit(std::move(transfer), role);
}

// The channels go as the rest of a plane, then whole planes, then the start of one.
void Assembler::transfer_planes(isa::Route route, const View& source, const TileRead& read,
                                const View& target, isa::Role role) {
  const Planes planes = *(source.planes ? source : target).planes;
  const AxisRead channels = read.axes[planes.axis];
  const auto piece_of = [&](const View& view, Range piece, int64_t inner_count) {
    std::vector<Range> box;
    for (const int64_t size : view.shape) box.push_back({0, size});
    box[planes.axis] = piece;
    return view.part(box).split(planes.axis, inner_count);
  };
  for (int64_t done = 0; done < channels.count;) {
    const int64_t phase = (planes.phase + channels.first + done) % planes.channels;
    const int64_t inner_count = std::min(planes.channels - phase, channels.count - done);
    const int64_t count =
        inner_count == planes.channels ? (channels.count - done) / inner_count : 1;
    TileRead piece = read;
    piece.axes[planes.axis] = {.count = inner_count};
    piece.axes.insert(piece.axes.begin() + planes.axis, {.count = count});
    transfer(route, piece_of(source, {channels.first + done, count * inner_count}, inner_count),
             piece, piece_of(target, {done, count * inner_count}, inner_count), role);
    done += count * inner_count;
  }
}

}  // namespace stridesim::compiler
