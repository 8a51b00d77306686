#pragma once

#include <map>
#include <utility>
#include <variant>

#include "compiler/assembler.hpp"
#include "compiler/conv/tile.hpp"
#include "graph/graph.hpp"

namespace stridesim::compiler {

/// [output channel][channel][kd][kh][kw]. A constant is packed to suit the tiles.
using Weights = std::variant<View, graph::Constant>;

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
  WeightLoader(Assembler& assembler, Weights weights)
      : assembler_(assembler), weights_(std::move(weights)) {}

  void load(const ConvProblem& problem, const ColumnTile& panel, const WeightBox& box,
            int64_t sram_address);

 private:
  int64_t packed_address(const ConvProblem& problem, const ColumnTile& panel);

  Assembler& assembler_;
  Weights weights_;
  std::map<int64_t, int64_t> packed_;  ///< Addresses, by the width of a panel.
};

}  // namespace stridesim::compiler
