#pragma once

#include <span>
#include <vector>

#include "base/strided.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::isa {

/// Exactly the bytes that an instruction touches in one operand. Runs may repeat or overlap.
struct Access {
  Space space = Space::sram;
  bool writes = false;
  StridedCopy runs;  ///< Only the source side has meaning.

  int64_t begin() const { return runs.source; }

  /// One past the last byte.
  int64_t end() const {
    int64_t last = runs.source;
    for (const Level& level : runs.levels) last += (level.count - 1) * level.source_pitch;
    return last + runs.run_bytes;
  }
};

/// The same set of source bytes, in fewer runs.
StridedCopy as_set(StridedCopy runs);

/// Reads come before writes.
std::vector<Access> footprint(const Operation& operation);

/// Gives the footprints of a whole program in turn, without allocating for each.
class Footprints {
 public:
  /// Good until the next call.
  std::span<const Access> of(const Operation& operation);

 private:
  std::vector<Access> accesses_;  ///< Those past the latest footprint keep their capacity.
};

}  // namespace stridesim::isa
