#pragma once

#include <vector>

#include "base/strided.hpp"
#include "isa/instruction.hpp"

namespace stridesim::isa {

/// Exactly the bytes that an instruction touches in one operand. Runs may repeat or overlap.
struct Access {
  Space space = Space::sram;
  bool writes = false;
  StridedCopy runs;  ///< Only the source side has meaning.

  int64_t begin() const { return runs.source; }
  int64_t end() const;  ///< One past the last byte.
};

/// The same set of source bytes, in fewer runs.
StridedCopy as_set(StridedCopy runs);

/// Reads come before writes.
std::vector<Access> footprint(const Operation& operation);

}  // namespace stridesim::isa
