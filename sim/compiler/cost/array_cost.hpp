#pragma once

#include "compiler/cost/machine.hpp"
#include "compiler/steps/conv_tile.hpp"

// What a Conv asks of the engine, by the rules that the model of it uses.
namespace stridesim::compiler {

struct ArrayCost {
  double cycles = 0;
  double words = 0;
  double pj = 0;  ///< Of its accesses to the SRAM and the line buffers.

  void add(const ArrayCost& each, int64_t count) {
    cycles += each.cycles * as_real(count);
    words += each.words * as_real(count);
    pj += each.pj * as_real(count);
  }
};

/// For all the tiles.
ArrayCost array_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine);

/// No tiling keeps the engine busy for less.
double least_engine_cycles(const ConvProblem& problem, const isa::Hardware& hardware);

/// The energy of the products and their sums, which tiles hardly change.
double arithmetic_pj(const ConvProblem& problem, const Machine& machine);

}  // namespace stridesim::compiler
