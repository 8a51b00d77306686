#include "isa/verifier/core_ordering.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "isa/verifier/limits.hpp"
#include "isa/verifier/well_formed.hpp"

namespace stridesim::isa {
namespace {

std::string advice_for(const CoreWait& wait) {
  return fmt::format("add core_waits=[(core={} queue={} count={})]", wait.core, name_of(wait.queue),
                     wait.count);
}

}  // namespace

CoreOrdering::CoreOrdering(std::span<const Instruction> program, int64_t cores)
    : program_(program), counts_(cores), known_(cores) {
  for (PerEnum<Queue, Known>& queues : known_) queues.values.fill(counts_);
}

void CoreOrdering::check(InstructionIndex index, std::span<const Access> accesses,
                         const WrittenBytes& memory) {
  const Instruction& instruction = program_[index];
  const Queue queue = queue_of(instruction.operation);
  Known& known = known_[instruction.core][queue];
  apply_waits(instruction, known);
  ordinals_.push_back(static_cast<InstructionIndex>(++counts_[instruction.core][queue]));
  for (const Access& access : accesses) {
    if (access.space != Space::memory) continue;
    if (!access.writes) {
      check_read(access, instruction.core, known);
      continue;
    }
    // Nothing may read a byte before it is written, so its first store can meet no earlier access.
    if (memory.has_any(access)) check_overwrite(instruction.core, known);
    check_range("the number of runs that several cores store", stores_.size() + access.runs.runs(),
                0, kInterleavedRunLimit);
    for_each_run(access.runs, [&](int64_t at, int64_t) {
      stores_.assign(at, at + access.runs.run_bytes, index);
    });
  }
}

void CoreOrdering::apply_waits(const Instruction& instruction, Known& known) const {
  for (const auto [core, queue, count] : instruction.core_waits) {
    check_range("the core that it waits for", core, 0, std::ssize(counts_) - 1);
    if (count < 0 || count > counts_[core][queue]) {
      throw Error("", fmt::format("it waits for {} instructions of the {} queue of core {}, which "
                                  "has {} earlier ones",
                                  count, name_of(queue), core, counts_[core][queue]));
    }
    known[core][queue] = std::max(known[core][queue], count);
  }
}

void CoreOrdering::check_read(const Access& access, std::int32_t core, const Known& known) const {
  for_each_run(access.runs, [&](int64_t at, int64_t) {
    stores_.for_each(at, at + access.runs.run_bytes, [&](const Conflict& store) {
      const CoreWait wait{program_[store.instruction].core, Queue::store,
                          ordinals_[store.instruction]};
      if (wait.core == core || known[wait.core][wait.queue] >= wait.count) return;
      throw Error("",
                  fmt::format("it reads memory address {}, which instruction {} writes on another "
                              "core, and no wait orders the two; {}",
                              store.address, store.instruction, advice_for(wait)));
    });
  });
}

void CoreOrdering::check_overwrite(std::int32_t core, const Known& known) const {
  for (std::int32_t other = 0; other < std::ssize(counts_); ++other) {
    for (const Queue queue : kMemoryQueues) {
      if (other == core || known[other][queue] == counts_[other][queue]) continue;
      throw Error("",
                  "it overwrites memory, so it must follow all that the other cores have "
                  "loaded and stored; " +
                      advice_for({other, queue, counts_[other][queue]}));
    }
  }
}

}  // namespace stridesim::isa
