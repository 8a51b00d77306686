#include "compiler/cost/stream_cost.hpp"

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "compiler/cost/flow.hpp"
#include "compiler/steps/resample.hpp"
#include "compiler/steps/stream_tile.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

/// One full tile of a step.
struct Stream {
  Worker worker = Worker::vector;
  double work_cycles = 0;  ///< For one instruction.
  double move_cycles = 0;
  std::vector<Feed> feeds;
  int64_t loaded_bytes = 0;
  TransferCost store;
  double output_slots = 1;
  double first_share = 1;
  bool has_input_slots = false;  ///< For a mover, which otherwise loads into its result's tile.
};

std::vector<AxisRead> reads_of(const Shape& tile) {
  std::vector<AxisRead> reads;
  for (const int64_t count : tile) reads.push_back({.count = count});
  return reads;
}

double share_of(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

double unit_cycles(const isa::Demand& demand, const isa::Hardware& hardware) {
  return std::max(static_cast<double>(demand.cycles),
                  share_of(demand.sram_words, hardware.sram_banks));
}

/// A tile as the vector unit finds it.
View tile_on_chip(const View& tensor, const Shape& tile) {
  if (!tensor.in_sram()) return tensor.buffered_at(0, tile);
  View part = tensor;
  part.shape = tile;
  return part;
}

void add_load(Stream& stream, TransferEstimate traffic, const SlotRequest& buffer,
              const Machine& machine) {
  traffic.choose_walker(/*native_skip=*/false, machine.hardware);
  stream.feeds.push_back({.slots = buffer.count > 0 ? static_cast<double>(buffer.count) : kForever,
                          .cost = traffic.load_cost(buffer.tile_bytes, machine)});
  stream.loaded_bytes += buffer.tile_bytes;
}

void add_store(Stream& stream, const View& output, const Shape& tile, const SlotRequest& buffer,
               const Machine& machine) {
  if (output.in_sram()) return;
  stream.store = TransferEstimate(output, reads_of(tile)).store_cost(machine);
  stream.output_slots = static_cast<double>(buffer.count);
}

Stream stream_of(const MapWork& work, const StreamTiling& tiling, const Machine& machine) {
  const View& output = work.operands.back();
  const AxisOrder loops = output.order();
  const Shape& tile = tiling.tile.outputs;
  Stream stream{.first_share = share_of(1, tiling.output_tiles())};
  isa::Map map{.shape = permuted(tile, loops), .output = tile_on_chip(output, tile).operand(loops)};
  for (std::size_t i = 0; i + 1 < work.operands.size(); ++i) {
    const View& input = work.operands[i];
    Shape part = tile;
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      part[axis] = std::min(part[axis], input.shape[axis]);
    }
    map.inputs.push_back(tile_on_chip(input, part).operand(loops));
    if (input.shape == output.shape && input.order() != loops) stream.first_share = 1;
    if (input.in_sram()) continue;
    add_load(stream, {input, reads_of(part)}, tiling.buffers[i], machine);
    if (part == input.shape) stream.feeds.back().follows = Feed::Follows::rows;
  }
  stream.work_cycles = unit_cycles(isa::demand(map, machine.hardware), machine.hardware);
  add_store(stream, output, tile, tiling.buffers.back(), machine);
  return stream;
}

Stream stream_of(const PoolWork& work, const StreamTiling& tiling, const Machine& machine) {
  const StreamTile& tile = tiling.tile;
  std::vector<WindowTile> windows;
  std::vector<AxisRead> reads;
  Shape fetched;
  for (std::size_t axis = 0; axis < tile.outputs.size(); ++axis) {
    windows.push_back(pool_window(work, axis, {0, tile.outputs[axis]}, {0, tile.taps[axis]}));
    fetched.push_back(reads.emplace_back(windows.back().read).count);
  }
  Stream stream;
  for (const int64_t axis : work.input.order()) {
    if (work.input.shape[axis] == 1) continue;
    stream.first_share = std::min(1.0, share_of(fetched[axis], work.input.shape[axis]));
    break;
  }
  const SlotRequest& buffer = tiling.buffers[kPoolInput];
  const TransferEstimate traffic(work.input, reads);
  if (!work.input.in_sram()) {
    add_load(stream, traffic, buffer, machine);
  } else if (buffer.count > 0) {
    stream.move_cycles = traffic.move_cycles(buffer.tile_bytes, machine.hardware);
  }

  const AxisOrder loops = work.output.order();
  isa::Reduce reduce{work.pool.reduction, permuted(tile.outputs, loops)};
  reduce.output = tile_on_chip(work.output, tile.outputs).operand(loops);
  aim_at_taps(reduce, work, buffer.count > 0 ? work.input.buffered_at(0, fetched) : work.input,
              windows, tile.taps);
  stream.work_cycles = unit_cycles(isa::demand(reduce, machine.hardware), machine.hardware);
  add_store(stream, work.output, tile.outputs, tiling.buffers[kPoolOutput], machine);
  return stream;
}

Stream stream_of(const CopyWork& work, const CopyWork::Piece& piece, const StreamTiling& tiling,
                 const Machine& machine) {
  std::vector<AxisRead> reads;
  Shape copied;
  for (std::size_t axis = 0; axis < work.windows.size(); ++axis) {
    reads.push_back(window_tile(work.windows[axis], {0, tiling.tile.outputs[axis]},
                                {0, tiling.tile.taps[axis]}, /*sliced=*/true)
                        .read);
    copied.push_back(reads.back().count);
  }
  Stream stream{.worker = Worker::mover, .first_share = share_of(1, tiling.output_tiles())};
  const SlotRequest& buffer = tiling.buffers[0];
  TransferEstimate traffic(piece.input, reads);
  if (!piece.input.in_sram()) {
    add_load(stream, traffic, buffer, machine);
  } else if (piece.output.in_sram() || work.role != isa::Role::input) {
    const isa::Hardware& hardware = machine.hardware;
    traffic.choose_walker(/*native_skip=*/false, hardware);
    stream.work_cycles = traffic.move_cycles(buffer.tile_bytes, hardware);
    if (piece.output.in_sram()) {
      const TransferEstimate target(piece.output, reads_of(copied));
      stream.work_cycles = std::max(stream.work_cycles, target.move_cycles(0, hardware));
    }
  }
  add_store(stream, piece.output, copied, buffer, machine);
  return stream;
}

Stream stream_of(const LookupWork& work, const StreamTiling& tiling, const Machine& machine) {
  const Shape& tile = tiling.tile.outputs;
  const int64_t turns = tile[work.axis];
  Shape row = tile;
  row[work.axis] = 1;
  Stream stream{.worker = Worker::mover};
  if (!work.indices.in_sram()) {
    add_load(stream, {work.indices, reads_of({turns})}, tiling.buffers[kLookupIndices], machine);
  }
  const TransferEstimate traffic(work.table, reads_of(row));
  const SlotRequest& buffer = tiling.buffers[kLookupOutput];
  if (work.table.in_sram()) {
    const auto set_up = static_cast<double>(machine.hardware.dma_descriptor_cycles);
    stream.work_cycles =
        static_cast<double>(turns) * std::max(set_up + 1, traffic.move_cycles(0, machine.hardware));
  } else {
    add_load(stream, traffic, {buffer.tile_bytes / turns, buffer.count}, machine);
    stream.loaded_bytes += buffer.tile_bytes - buffer.tile_bytes / turns;
    TransferCost& rows = stream.feeds.back().cost;
    rows = rows * static_cast<double>(turns);
    rows.cycles += machine.latency_cycles;  // It waits for its queue to empty.
  }
  add_store(stream, work.output, tile, buffer, machine);
  return stream;
}

Stream stream_of(const OverwriteWork& work, const StreamTiling& tiling, const Machine& machine) {
  const SlotRequest& buffer = tiling.buffers[kOverwriteRows];
  Stream stream{.worker = Worker::mover};
  if (!work.rows.in_sram())
    add_load(stream, {work.rows, reads_of(tiling.tile.outputs)}, buffer, machine);
  add_store(stream, work.output, tiling.tile.outputs,
            {buffer.tile_bytes, std::max<int64_t>(buffer.count, 1)}, machine);
  stream.store.cycles += machine.latency_cycles;  // It waits for its queue to empty.
  return stream;
}

Stream stream_of(const SortWork& work, const StreamTiling& tiling, const Machine& machine) {
  const auto rows_of = [&](const View& view) {
    Shape tile = tiling.tile.outputs;
    tile[work.sort.axis] = view.shape[work.sort.axis];
    return tile;
  };
  const Shape input = rows_of(work.input);
  const Shape output = rows_of(work.output);
  Stream stream{.first_share = share_of(1, tiling.output_tiles())};
  if (!work.input.in_sram()) {
    add_load(stream, {work.input, reads_of(input)}, tiling.buffers[kSortInput], machine);
  }
  const isa::Sort sort =
      sort_of(work, tile_on_chip(work.input, input), tile_on_chip(work.output, output));
  stream.work_cycles = unit_cycles(isa::demand(sort, machine.hardware), machine.hardware);
  add_store(stream, work.output, output, tiling.buffers[kSortOutput], machine);
  return stream;
}

double move_cycles(const StretchViews& views, const isa::Hardware& hardware) {
  const std::vector<AxisRead> reads = reads_of(views.result.shape);
  return std::max(TransferEstimate(views.terms, reads).move_cycles(0, hardware),
                  TransferEstimate(views.result, reads).move_cycles(0, hardware));
}

/// Every tap is taken to have the stretches of the first, and to pay their start-ups.
double stage_cycles(const ResampleWork& work, std::size_t stage, const StreamTile& tile,
                    const isa::Hardware& hardware) {
  const graph::Filter* filter = work.stages[stage].filter.get();
  const auto partial = [&](std::size_t reader) {
    return View::packed(isa::Space::sram, 0, work.partial_type(), source_shape(work, tile, reader),
                        work.output.order());
  };
  StageTiles tiles{
      stage == 0 ? tile_on_chip(work.input, source_shape(work, tile, 0)) : partial(stage),
      work.stages[stage].weights};
  tiles.sums = partial(stage + 1);
  const bool is_last = stage + 1 == work.stages.size();
  tiles.target = is_last ? tile_on_chip(work.output, tile.outputs) : tiles.sums;
  const int64_t outputs = tile.outputs[filter->axis];
  const std::vector<Stretch> stretches = stretches_of(*filter, {0, outputs}, 0, 0);
  const Stretch longest = std::ranges::max(stretches, {}, &Stretch::count);
  const double like_longest = share_of(outputs, longest.count);
  if (work.moves) {
    return like_longest * move_cycles(views_of(*filter, tiles, 0, longest), hardware) +
           as_real(std::ssize(stretches) * hardware.dma_descriptor_cycles);
  }
  const double start_ups = (static_cast<double>(stretches.size()) - like_longest) *
                           static_cast<double>(hardware.vector_startup_cycles);
  double cycles = 0;
  for (int64_t tap = 0; tap < tile.taps[filter->axis]; ++tap) {
    const isa::Demand demand = isa::demand(map_of(work, stage, tiles, tap, longest), hardware);
    cycles += like_longest * unit_cycles(demand, hardware) + start_ups;
  }
  return cycles;
}

/// The positions are taken to be evenly spaced.
void add_picking_loads(Stream& stream, const ResampleWork& work, const StreamTiling& tiling,
                       const Machine& machine) {
  const ResampleWork::Stage& first = work.stages[0];
  std::vector<AxisRead> reads = reads_of(source_shape(work, tiling.tile, 1));
  reads[first.filter->axis].stride = static_cast<int64_t>(first.slope) + 1;
  stream.has_input_slots = work.stages.size() > 1;
  if (!stream.has_input_slots) stream.worker = Worker::mover;
  add_load(stream, {work.input, reads}, tiling.buffers[sums_buffer(0)], machine);
}

Stream stream_of(const ResampleWork& work, const StreamTiling& tiling, const Machine& machine) {
  const StreamTile& tile = tiling.tile;
  Stream stream{.worker = work.moves ? Worker::mover : Worker::vector,
                .first_share = share_of(1, tiling.output_tiles()),
                .has_input_slots = true};
  if (work.picks_in_loads()) {
    add_picking_loads(stream, work, tiling, machine);
  } else if (!work.input.in_sram()) {
    add_load(stream, {work.input, reads_of(source_shape(work, tile, 0))},
             tiling.buffers[kResampleInput], machine);
  }
  for (std::size_t i = work.picks_in_loads() ? 1 : 0; i < work.stages.size(); ++i) {
    stream.work_cycles += stage_cycles(work, i, tile, machine.hardware);
    const std::optional<View>& weights = work.stages[i].weights;
    if (!weights) continue;
    const int64_t axis = work.stages[i].filter->axis;
    const Shape part{tile.outputs[axis], tile.taps[axis]};
    add_load(stream, {*weights, reads_of(part)}, tiling.buffers[weights_buffer(i)], machine);
    if (part == weights->shape) stream.feeds.back().follows = Feed::Follows::rows;
  }
  add_store(stream, work.output, tile.outputs, tiling.buffers[kResampleOutput], machine);
  return stream;
}

StepCost step_cost(Stream stream, const StreamTiling& tiling, const Machine& machine) {
  const auto tiles = static_cast<double>(tiling.output_tiles());
  const auto instructions = static_cast<double>(tiling.tap_tiles());
  const double output_share =
      share_of(element_count(tiling.whole.outputs), element_count(tiling.tile.outputs)) / tiles;
  const double share = output_share / instructions *
                       share_of(element_count(tiling.whole.taps), element_count(tiling.tile.taps));
  TransferCost load;
  for (Feed& feed : stream.feeds) {
    feed.cost = feed.cost * share;
    load = load + feed.cost;
  }
  const TransferCost store = stream.store * output_share;
  const double work = std::max(1.0, std::max(stream.work_cycles, stream.move_cycles) * share);
  const double latency = machine.latency_cycles;
  const bool loads_result =
      stream.worker == Worker::mover && !stream.has_input_slots && load.cycles > 0;
  double pace = work;
  if (store.cycles > 0) {
    // A copy's tile has one slot from its load to its store.
    const double wait = loads_result ? load.cycles + latency : 0;
    const double load_share = std::min(1.0, load.bus_cycles / work);
    const double tile_cycles =
        store_pace(store, wait + work, stream.output_slots, load_share, machine);
    if (tiles > stream.output_slots) pace = std::max(pace, tile_cycles / instructions);
  }
  const Nest nest{
      .tiles = tiles, .instructions = instructions, .pace_cycles = pace, .store = store};
  Timing timing = timing_of(nest, stream.feeds, machine);
  // A copy that loads straight into its result has no slots to load ahead into.
  if (loads_result && total_bytes(tiling.buffers) == 0) {
    timing.unit_to_unit = std::max(timing.unit_to_unit, timing.memory_to_unit);
    timing.unit_to_memory = timing.memory_to_memory;
  }
  const TransferCost traffic = load * (tiles * instructions) + store * tiles;
  // A busy unit reads a word and writes one in about every cycle.
  const double unit_pj = 2 * machine.word_pj * work * tiles * instructions;
  const double first_move = std::min(stream.move_cycles, stream.work_cycles);
  return {.worker = stream.worker,
          .timing = timing,
          .busy_cycles = pace * tiles * instructions,
          .tail_cycles = store.cycles > 0 ? std::max(0.0, work + store.cycles + latency - pace) : 0,
          .stores = store.cycles > 0,
          .loads_input = load.cycles > 0,
          .first_input_cycles = load.cycles > 0 ? load.cycles + latency : first_move,
          .after_input_cycles = timing.unit_to_unit + first_move,
          .need = {stream.first_share},
          .last_share = stream.first_share < 1 ? 1 / tiles : 1,
          .writing = {.parts = tiles},
          .load_cycles_per_byte =
              load.cycles / static_cast<double>(std::max<int64_t>(stream.loaded_bytes, 1)),
          .unloaded_bytes = load.cycles > 0 ? 0 : total_bytes(tiling.buffers),
          .busy_bytes = total_bytes(tiling.buffers) / 2,
          .charge = charge_for(tiles * instructions, traffic, unit_pj, machine)};
}

template <class OneStream>
StreamCost cost_of(const OneStream& work, int64_t buffer_bytes, const Machine& machine) {
  const StreamTiling tiling = tiling_of(work, buffer_bytes);
  return {step_cost(stream_of(work, tiling, machine), tiling, machine),
          total_bytes(tiling.buffers)};
}

bool are_alike(const CopyWork::Piece& a, const CopyWork::Piece& b) {
  return a.input.space == b.input.space && a.input.shape == b.input.shape &&
         a.input.pitches == b.input.pitches;
}

/// The pieces follow one another, and each makes a pass over the result.
StreamCost cost_of(const CopyWork& work, int64_t buffer_bytes, const Machine& machine) {
  StreamCost all;
  StepCost one;
  for (std::size_t i = 0; i < work.pieces.size(); ++i) {
    const CopyWork::Piece& piece = work.pieces[i];
    if (i == 0 || !are_alike(piece, work.pieces[i - 1])) {
      const StreamTiling tiling = tiling_of(work, piece, buffer_bytes);
      one = step_cost(stream_of(work, piece, tiling, machine), tiling, machine);
      all.buffer_bytes = std::max(all.buffer_bytes, total_bytes(tiling.buffers));
    }
    if (i == 0) {
      all.step = one;
      continue;
    }
    StepCost& step = all.step;
    step.timing = step.timing.then(one.timing);
    step.busy_cycles += one.busy_cycles;
    step.charge = step.charge + one.charge;
    step.writing.passes += 1;
    step.loads_input = step.loads_input || one.loads_input;
    step.load_cycles_per_byte = std::max(step.load_cycles_per_byte, one.load_cycles_per_byte);
  }
  return all;
}

}  // namespace

StreamCost stream_cost(const Work& work, const schedule::StreamPlan& plan, const Machine& machine) {
  StreamCost cost = std::visit(
      Overloaded{[](const ConvWork&) -> StreamCost { throw InternalFault("a Conv is no stream"); },
                 [&](const auto& stream) { return cost_of(stream, plan.buffer_bytes, machine); }},
      work);
  // Each element passes a port at least once.
  const isa::Hardware& hardware = machine.hardware;
  const double port_bytes =
      as_real(hardware.sram_banks * hardware.sram_ports * hardware.sram_word_bytes);
  for_each_view(work, [&](const View& view) {
    if (view.in_sram())
      cost.step.port_cycles +=
          as_real(element_count(view.shape)) * as_real(bytes_of(view.type)) / port_bytes;
  });
  return cost;
}

}  // namespace stridesim::compiler
