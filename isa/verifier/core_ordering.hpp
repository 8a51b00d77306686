#pragma once

#include "isa/verifier/ordering.hpp"
#include "isa/verifier/written_bytes.hpp"

namespace stridesim::isa {

/// Refuses accesses to the memory, which is all that cores share, if they are unordered between
/// cores.
class CoreOrdering {
 public:
  CoreOrdering(std::span<const Instruction> program, int64_t cores);

  /// Takes each instruction in turn, with its footprint and the memory that is written before it.
  void check(InstructionIndex index, std::span<const Access> accesses, const WrittenBytes& memory);

 private:
  using Counts = std::vector<QueueCounts>;  ///< By core.

  /// What has surely retired when a queue's next instruction starts.
  struct Known {
    Counts retired;
    Counts followed;  ///< The part of that whose own waits are counted in it.
  };

  void check_waits(const Instruction& instruction) const;
  /// Follows chains of waits only if it has to, since the compiler's waits are direct.
  bool implies(Known& known, const CoreWait& wait) const;
  void check_read(const Access& access, std::int32_t core, Known& known) const;
  void check_overwrite(std::int32_t core, Known& known) const;

  std::span<const Instruction> program_;
  std::vector<PerEnum<Queue, std::vector<InstructionIndex>>> members_;  ///< By core, so far.
  std::vector<PerEnum<Queue, Known>> known_;                            ///< By core.
  std::vector<InstructionIndex> ordinals_;  ///< Each instruction's count in its queue.
  LastTouch stores_;
};

}  // namespace stridesim::isa
