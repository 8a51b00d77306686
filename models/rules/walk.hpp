#pragma once

#include <vector>

#include "isa/program/instruction.hpp"

namespace stridesim::models {

/// A transfer with its runs as long as they can be. All spellings of one movement give equal runs.
/// A store has its sides swapped, so the target is always in the SRAM.
struct Walk {
  int64_t source = 0;
  int64_t target = 0;
  std::vector<isa::TransferAxis> outer_axes;  ///< Outermost first.
  isa::TransferAxis byte_axis;  ///< The innermost. Each of its windows is contiguous on both sides.
};

Walk walk_of(const isa::Transfer& transfer, bool joins_rows = true);

/// Whether any position lies outside the source.
bool leaves_source(const isa::TransferAxis& axis);

}  // namespace stridesim::models
