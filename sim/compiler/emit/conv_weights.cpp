#include "compiler/emit/conv_weights.hpp"

#include <utility>

#include "compiler/emit/transpose.hpp"

namespace stridesim::compiler {
namespace {

/// A range of channels as its whole blocks, then its short last block.
struct Blocks {
  int64_t first_channel = 0;
  int64_t count = 0;
  int64_t channels = 0;  ///< In each.
};

std::vector<Blocks> blocks_of(Range channels, int64_t block) {
  std::vector<Blocks> parts;
  const int64_t rest = channels.count % block;
  if (channels.count >= block) parts.push_back({channels.first, channels.count / block, block});
  if (rest > 0) parts.push_back({channels.end() - rest, 1, rest});
  return parts;
}

// Few enough to stay in the cache between conversion and transposition, yet fill whole lines.
constexpr int64_t kColumnsAtOnce = 32;

/// The row-major numbers of the taps of each tile, in the order of the chain.
std::vector<std::vector<int64_t>> taps_by_tile(const ConvProblem& problem,
                                               const ReductionTile& tile) {
  const std::vector<TapBox> boxes = tap_tiles(problem, tile);
  if (boxes.size() == 1) return {tap_order(problem.windows, problem.parts)};
  std::vector<std::vector<int64_t>> tiles;
  for (const TapBox& box : boxes) {
    std::vector<int64_t> taps{0};
    for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
      for (const int64_t outer : std::exchange(taps, {})) {
        for (int64_t tap = box[axis].first; tap < box[axis].end(); ++tap)
          taps.push_back(outer * problem.windows[axis].kernel + tap);
      }
    }
    tiles.push_back(std::move(taps));
  }
  return tiles;
}

/// Where each [channel][tap] of a filter comes in the order of the tiles, and within a tile in the
/// order [block][tap][channel in block].
std::vector<int64_t> places_in_chain(const ConvProblem& problem, const ReductionTile& tile,
                                     int64_t block) {
  std::vector<int64_t> places(problem.channels * problem.taps());
  const std::vector<std::vector<int64_t>> tile_taps = taps_by_tile(problem, tile);
  int64_t place = 0;
  for (int64_t first = 0; first < problem.channels; first += tile.channels) {
    const Split blocks{std::min(tile.channels, problem.channels - first), block};
    for (const std::vector<int64_t>& taps : tile_taps) {
      for (int64_t each = 0; each < blocks.count(); ++each) {
        for (const int64_t tap : taps) {
          for (int64_t channel = blocks[each].first; channel < blocks[each].end(); ++channel)
            places[(first + channel) * problem.taps() + tap] = place++;
        }
      }
    }
  }
  return places;
}

struct Packing {
  graph::Constant weights;
  ConvProblem problem;
  ReductionTile reduction;
  int64_t block = 1;
  Split groups;
  Split filters;
  int64_t first_column = 0;

  void operator()(std::span<std::byte> memory) const {
    const std::vector<int64_t> places = places_in_chain(problem, reduction, block);
    std::vector<std::byte> converted(std::min(kColumnsAtOnce, groups.tile * filters.tile) *
                                     places.size() * bytes_of(problem.weight_type));
    graph::ConstantReader source(weights);
    Range panel;
    for (int64_t tile = 0; tile < groups.count() * filters.count(); ++tile) {
      panel = {panel.end(),
               groups[tile / filters.count()].count * filters[tile % filters.count()].count};
      pack(source, panel, places, converted, memory);
    }
  }

  void pack(graph::ConstantReader& source, Range panel, std::vector<int64_t> offsets,
            std::vector<std::byte>& converted, std::span<std::byte> memory) const {
    const int64_t depth = std::ssize(offsets);
    const ElementType type = problem.weight_type;
    const int64_t size = bytes_of(type);
    for (int64_t& offset : offsets) offset *= panel.count * size;
    const Split parts{panel.count, kColumnsAtOnce};
    for (int64_t part = 0; part < parts.count(); ++part) {
      const Range columns = parts[part];
      convert(source.elements((first_column + panel.first + columns.first) * depth,
                              columns.count * depth),
              source.type(), converted.data(), type, columns.count * depth);
      transpose(converted.data(), columns.count, size, offsets,
                &memory[(panel.first * depth + columns.first) * size]);
    }
  }
};

isa::Transfer packed_load(const ConvProblem& problem, const View& room, const WeightBox& box,
                          const isa::Hardware& hardware) {
  const int64_t size = bytes_of(room.type);
  const int64_t columns = box.columns.count;
  const int64_t rows = box.channels.count * element_count(shape_of(box.taps));
  const int64_t width = weights_panel(problem, {1, columns}, hardware).count();
  const int64_t first = width == columns ? box.columns.first : 0;  // Of the panel.
  const int64_t rows_before =
      box.channels.first * problem.taps() + box.taps_before * box.channels.count;
  const int64_t skipped =
      first * problem.channels * problem.taps() + rows_before * width + box.columns.first - first;
  isa::Transfer load{.type = room.type,
                     .source = room.address + skipped * size,
                     .axes = {isa::TransferAxis::plain(rows * columns, size, size)},
                     .compression = problem.coding.compression,
                     .dequantizes = problem.coding.dequantizes};
  if (loads_weights_by_rows(problem, hardware)) {
    load.axes = {isa::TransferAxis::plain(rows, width * size, columns * size),
                 isa::TransferAxis::plain(columns, size, size)};
  }
  return load;
}

// Weights that the network computes cannot be packed beforehand, so the DMA gathers them.
void gather(Assembler& assembler, const ConvProblem& problem, const View& weights,
            const WeightBox& box, int64_t address) {
  const AxisOrder engine_order{1, 3, 4, 5, 2, 0};
  PerPixelAxis<Window> held;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) held[axis].kernel = box.taps[axis].count;
  for (const Blocks& blocks : blocks_of(box.channels, assembler.hardware().conv_rows)) {
    const View first_block =
        weights.part(std::array{box.columns, Range{blocks.first_channel, blocks.channels},
                                box.taps[1], box.taps[2], box.taps[3]});
    const int64_t block_bytes = first_block.bytes();
    int64_t part_address = address;
    for (const KernelPart& part : kernel_parts(held, problem.parts)) {
      View source = first_block;
      for (std::size_t axis = 1; axis < kPixelAxes; ++axis)
        source = source.every(axis + 1, part[axis].first, part[axis].step, part[axis].count);
      const int64_t part_bytes = source.bytes();
      source.shape.insert(source.shape.begin() + 1, blocks.count);
      source.pitches.insert(source.pitches.begin() + 1, blocks.channels * weights.pitches[1]);
      View target =
          View::packed(isa::Space::sram, part_address, weights.type, source.shape, engine_order);
      target.pitches[1] = block_bytes;
      assembler.fetch(source, TileRead::whole(source.shape), target, isa::Role::weights);
      part_address += part_bytes;
    }
    address += blocks.count * block_bytes;
  }
}

}  // namespace

std::vector<TapBox> tap_tiles(const ConvProblem& problem, const ReductionTile& tile) {
  std::vector<TapBox> boxes;
  for_each_tile(kernel_of(problem.windows), {tile.taps.begin(), tile.taps.end()},
                row_major(kPixelAxes), [&](const TapBox& box) { boxes.push_back(box); });
  if (!problem.has_parts() || boxes.size() == 1) return boxes;
  const std::vector<TapBox> single_taps = std::exchange(boxes, {});
  for (const int64_t tap : tap_order(problem.windows, problem.parts))
    boxes.push_back(single_taps[tap]);
  return boxes;
}

void add_packed_weights(Assembler& assembler, const ConvWork& work, const ConvTile& tile) {
  const auto& [problem, weights] = work;
  const auto* packed = std::get_if<PackedWeights>(&weights);
  if (packed == nullptr) return;
  const ColumnTile panel = weights_panel(problem, tile.columns, assembler.hardware());
  const Packing packing{packed->values,
                        problem,
                        tile.reduction,
                        assembler.hardware().conv_rows,
                        {problem.groups, panel.groups},
                        {problem.filters, panel.filters},
                        packed->first_column};
  assembler.program().segments.push_back({packed->room.address, packed->room.bytes(), packing});
}

void load_weights(Assembler& assembler, const ConvProblem& problem, const Weights& weights,
                  const WeightBox& box, int64_t sram_address) {
  if (const View* view = std::get_if<View>(&weights))
    return gather(assembler, problem, *view, box, sram_address);
  isa::Transfer load =
      packed_load(problem, std::get<PackedWeights>(weights).room, box, assembler.hardware());
  load.target = sram_address;
  assembler.load_weights(std::move(load));
}

}  // namespace stridesim::compiler
