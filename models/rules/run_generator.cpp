#include "models/rules/run_generator.hpp"

#include <algorithm>

#include "isa/program/transfer.hpp"

namespace stridesim::models {

void RunGenerator::open(const isa::Transfer& transfer, int64_t base) {
  const Walk walk =
      walk_of(transfer, hardware_.dma_joins_rows || transfer.route == isa::Route::move);
  window_ = {base + walk.source, walk.target, walk.byte_axis.kernel};
  indexed_ = transfer.indices ? &transfer : nullptr;
  turn_ = 0;
  if (transfer.indices) window_.source += transfer.indices->stand_in(0) * transfer.table_pitch();
  loops_.clear();
  bounds_.assign({{walk.byte_axis.first, walk.byte_axis.size}});
  const bool pads =
      leaves_source(walk.byte_axis) || std::ranges::any_of(walk.outer_axes, leaves_source);
  if (!pads) bounds_.clear();

  add_loops(walk.byte_axis, /*with_taps=*/false);
  for (auto axis = walk.outer_axes.rbegin(); axis != walk.outer_axes.rend(); ++axis) {
    add_loops(*axis, /*with_taps=*/true);
  }
  choose_walker(transfer);
  empty_ = false;
  taken_bytes_ = 0;
  find_front();
}

void RunGenerator::add_loops(const isa::TransferAxis& axis, bool with_taps) {
  window_.source += axis.first * axis.source_pitch;
  std::optional<std::size_t> bound;
  if (!bounds_.empty() && !with_taps) {
    bound = 0;
  } else if (leaves_source(axis)) {
    bound = bounds_.size();
    bounds_.push_back({axis.first, axis.size});
  }
  if (with_taps) {
    add_loop(
        {axis.kernel, axis.dilation * axis.source_pitch, axis.target_pitch, axis.dilation, bound});
  }
  add_loop({axis.count / axis.kernel, axis.stride * axis.source_pitch,
            axis.kernel * axis.target_pitch, axis.stride, bound});
}

// A loop that continues the one inside it needs no level of its own.
void RunGenerator::add_loop(const Loop& loop) {
  if (loop.count == 1) return;
  if (!loops_.empty() && !loop.bound && !loops_.back().bound) {
    Loop& inner = loops_.back();
    if (loop.source_pitch == inner.count * inner.source_pitch &&
        loop.target_pitch == inner.count * inner.target_pitch) {
      inner.count *= loop.count;
      return;
    }
  }
  loops_.push_back(loop);
}

void RunGenerator::choose_walker(const isa::Transfer& transfer) {
  descriptor_loops_ = hardware_.dma_descriptor_rank - 1;
  isa::Movement movement{
      .keeps_taps = std::ranges::any_of(transfer.axes, &isa::TransferAxis::keeps_taps),
      .native_skip = transfer.native_skip,
      .bytes =
          static_cast<double>(isa::target_bytes(transfer)) / static_cast<double>(transfer.turns())};
  for (std::size_t i = descriptor_loops_; i < loops_.size(); ++i) {
    movement.descriptors *= static_cast<double>(loops_[i].count);
  }
  const bool on_stream = transfer.route == isa::Route::move ||
                         (transfer.route == isa::Route::load && !transfer.weight_channel);
  walker_ = on_stream ? isa::walker_for(movement, hardware_) : isa::Walker::dma;
  if (walker_ != isa::Walker::dma) descriptor_loops_ = loops_.size();
  // Plain levels cannot cut a window short, so those across an edge need descriptors of their own.
  const bool cuts_windows = walker_ == isa::Walker::dma && movement.keeps_taps && !bounds_.empty();
  new_descriptors_ =
      cuts_windows ? std::max<int64_t>(std::ssize(isa::descriptors(transfer)), 1) : 1;
}

void RunGenerator::take(int64_t bytes) {
  new_descriptors_ = 0;
  taken_bytes_ += bytes;
  if (taken_bytes_ == window_.bytes) next_window();
  find_front();
}

// They are whole windows along the innermost loop, up to the source's edge or a new descriptor.
Level RunGenerator::repeats() const {
  if (loops_.empty() || descriptor_loops_ == 0 || front_.bytes < window_.bytes) return {};
  const Loop& loop = loops_.front();
  int64_t count = loop.count - loop.turn;
  if (loop.bound) {
    const Bound& bound = bounds_[*loop.bound];
    const int64_t room = bound.size - bound.position - (*loop.bound == 0 ? window_.bytes : 1);
    if (bound.position < 0 || room < 0) return {};
    count = std::min(count, room / loop.position_pitch + 1);
  }
  return {count, loop.source_pitch, loop.target_pitch};
}

void RunGenerator::take_repeats(int64_t count) {
  if (count > 1) advance(loops_.front(), count - 1);
  take(front_.bytes);
}

void RunGenerator::advance(Loop& loop, int64_t turns) {
  loop.turn += turns;
  window_.source += turns * loop.source_pitch;
  window_.target += turns * loop.target_pitch;
  if (loop.bound) bounds_[*loop.bound].position += turns * loop.position_pitch;
}

void RunGenerator::next_window() {
  taken_bytes_ = 0;
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    Loop& loop = loops_[i];
    const int64_t turns = loop.turn + 1 < loop.count ? 1 : -loop.turn;
    advance(loop, turns);
    if (turns != 1) continue;
    new_descriptors_ = i >= descriptor_loops_ ? 1 : 0;
    return;
  }
  next_turn();
}

// Every loop is back at its start. Each index takes a descriptor, whatever walks its row.
void RunGenerator::next_turn() {
  empty_ = indexed_ == nullptr || turn_ + 1 == indexed_->turns();
  if (empty_) return;
  const isa::Indices& indices = indexed_->indices.value();
  const int64_t left = indices.stand_in(turn_++);
  window_.source += (indices.stand_in(turn_) - left) * indexed_->table_pitch();
  window_.target += indexed_->turn_pitch();
  new_descriptors_ = 1;
}

// A window is padding, then source bytes, then padding; any of the three may be empty.
void RunGenerator::find_front() {
  front_ = {window_.source + taken_bytes_, window_.target + taken_bytes_,
            window_.bytes - taken_bytes_};
  if (bounds_.empty()) return;
  const auto is_outside = [](const Bound& bound) {
    return bound.position < 0 || bound.position >= bound.size;
  };
  const int64_t position = bounds_[0].position + taken_bytes_;
  front_.pads =
      position >= bounds_[0].size || std::any_of(bounds_.begin() + 1, bounds_.end(), is_outside);
  if (front_.pads) return;
  front_.pads = position < 0;
  front_.bytes = std::min(front_.bytes, (front_.pads ? 0 : bounds_[0].size) - position);
}

}  // namespace stridesim::models
