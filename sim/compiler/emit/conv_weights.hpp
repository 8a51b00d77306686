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
};

/// Adds constant weights to the program. They are packed as one panel for each tile of output
/// channels, a panel's rows being in the order of the reduction. Every tile is then a single run.
void add_packed_weights(Assembler& assembler, const ConvWork& work, const ColumnTile& panel);

/// Brings tiles of a Conv's weights into SRAM in the order that isa::Conv reads them.
class WeightLoader {
 public:
  WeightLoader(Assembler& assembler, const ConvProblem& problem, const Weights& weights);

  void load(const WeightBox& box, int64_t sram_address) const;

 private:
  Assembler& assembler_;
  const ConvProblem& problem_;
  const Weights& weights_;
  std::vector<int64_t> tap_places_;  ///< In the chain, for a kernel in parts.
};

}  // namespace stridesim::compiler
