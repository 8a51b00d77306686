#include "compiler/synchronise.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>

#include "isa/footprint.hpp"
#include "isa/program.hpp"

namespace stridesim::compiler {
namespace {

using isa::Queue;

/// As isa::QueueCounts, but narrow, because several are kept for each instruction.
using Count = std::int32_t;
using Counts = PerEnum<Queue, Count>;
static_assert(isa::kInstructionLimit <= std::numeric_limits<Count>::max());

void raise_to(Counts& counts, const Counts& other) {
  for (const Queue queue : all_of<Queue>()) counts[queue] = std::max(counts[queue], other[queue]);
}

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
      raise_to(needed, access.writes ? uses.any : uses.writes);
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
  Counts waits_for(const isa::Operation& operation) {
    const Queue queue = queue_of(operation);
    std::vector<Counts>& earlier = known_at_start_[queue];
    const auto ordinal = static_cast<Count>(earlier.size() + 1);
    Counts needed;
    for (const isa::Access& access : footprints_.of(operation)) {
      histories_[access.space].access(access, queue, ordinal, needed);
    }
    needed[queue] = 0;

    Counts known = earlier.empty() ? Counts{} : earlier.back();
    for (const Queue other : all_of<Queue>()) {
      if (needed[other] > 0) raise_to(known, known_at_start_[other][needed[other] - 1]);
    }
    for (const Queue other : all_of<Queue>()) {
      if (needed[other] <= known[other]) needed[other] = 0;
    }
    raise_to(known, needed);
    earlier.push_back(known);
    return needed;
  }

 private:
  isa::Footprints footprints_;
  PerEnum<isa::Space, History> histories_;
  /// For each instruction so far, what has surely retired when it starts.
  PerEnum<Queue, std::vector<Counts>> known_at_start_;
};

}  // namespace

void derive_waits(std::span<isa::Instruction> instructions) {
  WaitDeriver deriver;
  for (isa::Instruction& instruction : instructions) {
    std::ranges::copy(deriver.waits_for(instruction.operation).values,
                      instruction.waits.values.begin());
  }
}

}  // namespace stridesim::compiler
