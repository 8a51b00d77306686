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

void add_waits(const Instruction& instruction, std::vector<QueueCounts>& retired) {
  auto& own = retired[instruction.core].values;
  std::ranges::transform(own, instruction.waits.values, own.begin(), std::ranges::max);
  for (const auto [core, queue, count] : instruction.core_waits)
    retired[core][queue] = std::max(retired[core][queue], count);
}

}  // namespace

CoreOrdering::CoreOrdering(std::span<const Instruction> program, int64_t cores)
    : program_(program), members_(cores), known_(cores) {
  for (PerEnum<Queue, Known>& queues : known_) queues.values.fill({Counts(cores), Counts(cores)});
}

void CoreOrdering::check(InstructionIndex index, std::span<const Access> accesses,
                         const WrittenBytes& memory) {
  const Instruction& instruction = program_[index];
  const Queue queue = queue_of(instruction.operation);
  Known& known = known_[instruction.core][queue];
  check_waits(instruction);
  add_waits(instruction, known.retired);
  members_[instruction.core][queue].push_back(index);
  ordinals_.push_back(static_cast<InstructionIndex>(members_[instruction.core][queue].size()));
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

void CoreOrdering::check_waits(const Instruction& instruction) const {
  for (const auto [core, queue, count] : instruction.core_waits) {
    check_range("the core that it waits for", core, 0, std::ssize(members_) - 1);
    const int64_t earlier = std::ssize(members_[core][queue]);
    if (count < 0 || count > earlier) {
      throw Error("", fmt::format("it waits for {} instructions of the {} queue of core {}, which "
                                  "has {} earlier ones",
                                  count, name_of(queue), core, earlier));
    }
  }
}

bool CoreOrdering::implies(Known& known, const CoreWait& wait) const {
  while (known.retired[wait.core][wait.queue] < wait.count) {
    if (known.followed == known.retired) return false;
    for (std::size_t core = 0; core < members_.size(); ++core) {
      for (const Queue queue : all_of<Queue>()) {
        for (int64_t& next = known.followed[core][queue]; next < known.retired[core][queue]; ++next)
          add_waits(program_[members_[core][queue][next]], known.retired);
      }
    }
  }
  return true;
}

void CoreOrdering::check_read(const Access& access, std::int32_t core, Known& known) const {
  for_each_run(access.runs, [&](int64_t at, int64_t) {
    stores_.for_each(at, at + access.runs.run_bytes, [&](const Conflict& store) {
      const CoreWait wait{program_[store.instruction].core, Queue::store,
                          ordinals_[store.instruction]};
      if (wait.core == core || implies(known, wait)) return;
      throw Error("",
                  fmt::format("it reads memory address {}, which instruction {} writes on another "
                              "core, and no wait orders the two; {}",
                              store.address, store.instruction, advice_for(wait)));
    });
  });
}

void CoreOrdering::check_overwrite(std::int32_t core, Known& known) const {
  for (std::int32_t other = 0; other < std::ssize(members_); ++other) {
    for (const Queue queue : kMemoryQueues) {
      const CoreWait wait{other, queue, std::ssize(members_[other][queue])};
      if (other == core || implies(known, wait)) continue;
      throw Error("",
                  "it overwrites memory, so it must follow all that the other cores have "
                  "loaded and stored; " +
                      advice_for(wait));
    }
  }
}

}  // namespace stridesim::isa
