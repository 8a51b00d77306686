#pragma once

#include "compiler/steps/conv_tile.hpp"
#include "isa/program/instruction.hpp"

// How a tile runs on an engine with limits. A tile of a kernel in parts is loaded as a whole. Each
// part reads it where it lies, and adds to the same sums.
namespace stridesim::compiler {

/// A tile of a kernel in parts has all its taps or one. That of another must not be sliced to a
/// stride that the engine does not take.
bool suits_limits(const ConvProblem& problem, const ReductionTile& tile,
                  const isa::Hardware& hardware);

/// Parts take a block of channels at a time, and those of several groups are not adjacent.
inline bool may_join_groups(const ConvProblem& problem, const isa::Hardware& hardware) {
  return !problem.has_parts() || problem.channels <= hardware.conv_rows;
}

/// The axis of a tile's instruction, for a part with so many `taps`.
isa::ConvAxis part_axis(const isa::ConvAxis& whole, const TapParts& parts, int64_t taps);

/// The instructions that together do what `tile` would, in the order of the weights.
std::vector<isa::Conv> part_instructions(const ConvProblem& problem, const isa::Conv& tile);

}  // namespace stridesim::compiler
