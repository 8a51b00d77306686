#pragma once

#include "isa/verifier/ordering.hpp"
#include "isa/verifier/written_bytes.hpp"

namespace stridesim::isa {

/// Refuses accesses to the memory, which is all that cores share, if they are unordered between
/// cores. A queue knows only what its own instructions have waited for.
class CoreOrdering {
 public:
  CoreOrdering(std::span<const Instruction> program, int64_t cores);

  /// Takes each instruction in turn, with its footprint and the memory that is written before it.
  void check(InstructionIndex index, std::span<const Access> accesses, const WrittenBytes& memory);

 private:
  using Known = std::vector<QueueCounts>;  ///< By core: what has surely retired.

  void apply_waits(const Instruction& instruction, Known& known) const;
  void check_read(const Access& access, std::int32_t core, const Known& known) const;
  void check_overwrite(std::int32_t core, const Known& known) const;

  std::span<const Instruction> program_;
  Known counts_;                              ///< Of the instructions so far.
  std::vector<PerEnum<Queue, Known>> known_;  ///< By core.
  std::vector<InstructionIndex> ordinals_;    ///< Each instruction's count in its queue.
  LastTouch stores_;
};

}  // namespace stridesim::isa
