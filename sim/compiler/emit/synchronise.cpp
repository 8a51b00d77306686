#include "compiler/emit/synchronise.hpp"

#include <deque>
#include <iterator>
#include <map>

#include "isa/program/footprint.hpp"
#include "isa/program/vector_clock.hpp"

namespace stridesim::compiler {
namespace {

using isa::Queue;

/// For each queue, a number of its instructions.
using Counts = isa::VectorClock;
using Count = Counts::Position;

/// The latest accesses to each stretch of one address space.
class History {
 public:
  /// Records an access by the `ordinal`th instruction of `queue`, and adds to `needed` the
  /// instructions that must retire first.
  void access(const isa::Access& access, Queue queue, Count ordinal, Counts& needed) {
    const int64_t end = access.end();
    const auto first = cut_at(access.begin(), stretches_.upper_bound(access.begin()));
    auto last = first;
    while (last->first < end) {
      Uses& uses = last->second;
      ++last;
      if (last == stretches_.end() || last->first > end) last = cut_at(end, last);
      needed.merge(access.writes ? uses.any : uses.writes);
      uses.any[queue] = ordinal;
    }
    if (!access.writes) return;
    // This write now follows everything before it, so it can stand for all of that.
    stretches_.erase(std::next(first), last);
    first->second = {};
    first->second.any[queue] = first->second.writes[queue] = ordinal;
  }

 private:
  struct Uses {
    Counts any;
    Counts writes;
  };
  using Stretches = std::map<int64_t, Uses>;  ///< By first address.

  /// The stretch that starts at `address`. `after` is the first that starts above it.
  Stretches::iterator cut_at(int64_t address, Stretches::iterator after) {
    const auto holder = std::prev(after);
    if (holder->first == address) return holder;
    return stretches_.emplace_hint(after, address, holder->second);
  }

  Stretches stretches_{{0, {}}};
};

class WaitDeriver {
 public:
  /// Takes each instruction in turn.
  isa::QueueCounts waits_for(const isa::Instruction& instruction) {
    const isa::Operation& operation = instruction.operation;
    const Queue queue = queue_of(operation);
    std::vector<Counts>& earlier = known_at_start_[queue];
    const auto ordinal = static_cast<Count>(earlier.size() + 1);
    Counts needed;
    for (const isa::Access& access : footprints_.of(operation)) {
      histories_[access.space].access(access, queue, ordinal, needed);
    }
    for (const Queue other : {Queue::load, Queue::weights, Queue::conv}) {
      if (instruction.waits[other] == kAllSoFar)
        needed[other] = static_cast<Count>(known_at_start_[other].size());
    }
    needed[queue] = 0;

    // A wait is left out if an earlier instruction of the queue, or another wait, implies it.
    Counts known = earlier.empty() ? Counts{} : earlier.back();
    for (const Queue other : kQueues) {
      if (needed[other] > 0) known.merge(known_at_start_[other][needed[other] - 1]);
    }
    isa::QueueCounts waits;
    for (const Queue other : kQueues) {
      if (needed[other] > known[other]) waits[other] = known[other] = needed[other];
    }
    earlier.push_back(known);
    return waits;
  }

 private:
  static constexpr auto kQueues = all_of<Queue>();

  isa::Footprints footprints_;
  PerEnum<isa::Space, History> histories_;
  /// For each instruction so far, what has surely retired when it starts.
  PerEnum<Queue, std::vector<Counts>> known_at_start_;
};

}  // namespace

void derive_waits(std::span<isa::Instruction> instructions) {
  std::deque<WaitDeriver> cores;
  for (isa::Instruction& instruction : instructions) {
    while (std::ssize(cores) <= instruction.core) cores.emplace_back();
    instruction.waits = cores[instruction.core].waits_for(instruction);
  }
}

}  // namespace stridesim::compiler
