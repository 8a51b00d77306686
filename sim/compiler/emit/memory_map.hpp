#pragma once

#include <vector>

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// The address of each storage in memory. A tensor of the source network has the same one under
/// every lowering and every schedule, so variants meet the same DRAM banks and rows. No byte is
/// used twice, so the verifier can tell a result from stale bytes.
struct MemoryMap {
  MemoryMap(const Outline& outline, const isa::Hardware& hardware);

  std::vector<int64_t> addresses;
  int64_t bytes = 0;
};

}  // namespace stridesim::compiler
