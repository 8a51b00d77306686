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

/// Brings tiles of a Conv's weights into SRAM in the order that isa::Conv reads them.
///
/// Constant weights are packed in memory as one panel for each tile of output channels, a panel's
/// rows being in the order of the reduction. Every tile is then a single run.
class WeightLoader {
 public:
  /// Adds constant weights to the program, in panels of `panel`.
  WeightLoader(Assembler& assembler, const ConvProblem& problem, const Weights& weights,
               const ColumnTile& panel);

  void load(const WeightBox& box, int64_t sram_address) const;

 private:
  Assembler& assembler_;
  const ConvProblem& problem_;
  const Weights& weights_;
};

}  // namespace stridesim::compiler
