#pragma once

#include "compiler/emit/assembler.hpp"
#include "compiler/steps/conv_tile.hpp"
#include "compiler/steps/work.hpp"

namespace stridesim::compiler {

/// The weights of one conv instruction.
struct WeightBox {
  Range columns;
  Range channels;
  PerPixelAxis<Range> taps;
  int64_t taps_before = 0;  ///< In the earlier tiles of the same channels.
};

using TapBox = std::vector<Range>;

/// The tiles of the kernel, in the order in which they are summed.
std::vector<TapBox> tap_tiles(const ConvProblem& problem, const ReductionTile& tile);

/// Adds constant weights to the program, as panels whose rows are in the order of the reduction. A
/// tile that is as wide as its panel is then a single run.
void add_packed_weights(Assembler& assembler, const ConvWork& work, const ConvTile& tile);

/// Brings a tile of a Conv's weights into SRAM, in the order that isa::Conv reads them.
void load_weights(Assembler& assembler, const ConvProblem& problem, const Weights& weights,
                  const WeightBox& box, int64_t sram_address);

}  // namespace stridesim::compiler
