#include "compiler/emit/conv_weights.hpp"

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

/// Where each tap, in row-major order, comes in the chain.
std::vector<int64_t> tap_places_of(const ConvProblem& problem) {
  const std::vector<int64_t> order = tap_order(problem.windows, problem.parts);
  std::vector<int64_t> places(order.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  return places;
}

struct Packing {
  graph::Constant weights;
  ElementType type = ElementType::fp16;
  int64_t channels = 1;
  std::vector<int64_t> tap_places;
  int64_t block = 1;
  Split groups;
  Split filters;
  int64_t first_column = 0;

  void operator()(std::span<std::byte> memory) const {
    const std::vector<int64_t> places = places_in_chain();
    std::vector<std::byte> converted(std::min(kColumnsAtOnce, groups.tile * filters.tile) *
                                     places.size() * bytes_of(type));
    graph::ConstantReader source(weights);
    Range panel;
    for (int64_t tile = 0; tile < groups.count() * filters.count(); ++tile) {
      panel = {panel.end(),
               groups[tile / filters.count()].count * filters[tile % filters.count()].count};
      pack(source, panel, places, converted, memory);
    }
  }

  /// Where each [channel][tap] of a filter comes in the order [block][tap][channel in block].
  std::vector<int64_t> places_in_chain() const {
    const int64_t taps = std::ssize(tap_places);
    std::vector<int64_t> places;
    places.reserve(channels * taps);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const Range its_block = Split{channels, block}[channel / block];
      for (const int64_t tap : tap_places) {
        places.push_back(its_block.first * taps + tap * its_block.count + channel -
                         its_block.first);
      }
    }
    return places;
  }

  void pack(graph::ConstantReader& source, Range panel, std::vector<int64_t> offsets,
            std::vector<std::byte>& converted, std::span<std::byte> memory) const {
    const int64_t depth = channels * std::ssize(tap_places);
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

/// The products of a chain that come before those of `box`.
int64_t products_before(const ConvProblem& problem, const WeightBox& box,
                        const std::vector<int64_t>& tap_places) {
  int64_t tap = 0;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    tap = tap * problem.windows[axis].kernel + box.taps[axis].first;
  }
  return box.channels.first * problem.taps() +
         (tap_places.empty() ? tap : tap_places[tap]) * box.channels.count;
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

void add_packed_weights(Assembler& assembler, const ConvWork& work, const ColumnTile& panel) {
  const auto& [problem, weights] = work;
  const auto* packed = std::get_if<PackedWeights>(&weights);
  if (packed == nullptr) return;
  const Packing packing{packed->values,
                        problem.weight_type,
                        problem.channels,
                        tap_places_of(problem),
                        assembler.hardware().conv_rows,
                        {problem.groups, panel.groups},
                        {problem.filters, panel.filters},
                        packed->first_column};
  assembler.program().segments.push_back({packed->room.address, packed->room.bytes(), packing});
}

WeightLoader::WeightLoader(Assembler& assembler, const ConvProblem& problem, const Weights& weights)
    : assembler_(assembler), problem_(problem), weights_(weights) {
  if (problem.has_parts()) tap_places_ = tap_places_of(problem);
}

void WeightLoader::load(const WeightBox& box, int64_t sram_address) const {
  if (const View* view = std::get_if<View>(&weights_)) {
    return gather(assembler_, problem_, *view, box, sram_address);
  }
  const int64_t skipped = box.columns.first * problem_.channels * problem_.taps() +
                          products_before(problem_, box, tap_places_) * box.columns.count;
  const int64_t count = box.columns.count * box.channels.count * element_count(shape_of(box.taps));
  const View& room = std::get<PackedWeights>(weights_).room;
  assembler_.load_weights(room.address + skipped * bytes_of(room.type), sram_address, room.type,
                          count, problem_.coding);
}

}  // namespace stridesim::compiler
