#include "compiler/synchronise.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "isa/footprint.hpp"

namespace stridesim::compiler {
namespace {

using isa::Queue;
using isa::QueueCounts;

void raise_to(QueueCounts& counts, const QueueCounts& other) {
  for (const Queue queue : all_of<Queue>()) counts[queue] = std::max(counts[queue], other[queue]);
}

/// The latest accesses to each stretch of one address space.
class History {
 public:
  /// Records an access by the `ordinal`th instruction of `queue`, and adds to `needed` the
  /// instructions that must retire first.
  void access(const isa::Access& access, Queue queue, int64_t ordinal, QueueCounts& needed) {
    const auto first = cut_at(access.begin());
    const auto last = cut_at(access.end());
    for (auto stretch = first; stretch != last; ++stretch) {
      Uses& uses = stretch->second;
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
    QueueCounts any;
    QueueCounts writes;
  };
  using Stretches = std::map<int64_t, Uses>;  ///< By first address.

  Stretches::iterator cut_at(int64_t address) {
    const auto after = stretches_.upper_bound(address);
    return stretches_.try_emplace(after, address, std::prev(after)->second);
  }

  Stretches stretches_{{0, {}}};
};

class WaitDeriver {
 public:
  QueueCounts waits_for(const isa::Operation& operation) {
    const Queue queue = queue_of(operation);
    std::vector<QueueCounts>& earlier = known_at_start_[queue];
    QueueCounts needed;
    for (const isa::Access& access : footprint(operation)) {
      histories_[access.space].access(access, queue, std::ssize(earlier) + 1, needed);
    }
    needed[queue] = 0;

    QueueCounts known = earlier.empty() ? QueueCounts{} : earlier.back();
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
  PerEnum<isa::Space, History> histories_;
  /// For each instruction so far, what has surely retired when it starts.
  PerEnum<Queue, std::vector<QueueCounts>> known_at_start_;
};

}  // namespace

void derive_waits(std::span<isa::Instruction> instructions) {
  WaitDeriver deriver;
  for (isa::Instruction& instruction : instructions) {
    instruction.waits = deriver.waits_for(instruction.operation);
  }
}

}  // namespace stridesim::compiler
