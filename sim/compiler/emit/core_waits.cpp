#include "compiler/emit/core_waits.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "isa/program/footprint.hpp"

namespace stridesim::compiler {
namespace {

class CoreWaitDeriver {
 public:
  explicit CoreWaitDeriver(std::size_t cores)
      : counts_(cores), known_(cores), stretches_{{0, ByCore(cores)}} {
    for (PerEnum<isa::Queue, Counts>& queues : known_) queues.values.fill(counts_);
  }

  void add(isa::Instruction& instruction) {
    const isa::Queue queue = queue_of(instruction.operation);
    const int64_t count = ++counts_[instruction.core][queue];
    const auto* transfer = std::get_if<isa::Transfer>(&instruction.operation);
    if (transfer == nullptr) return;
    // Only a store with indices writes a byte for the second time.
    if (queue == isa::Queue::store && transfer->indices) wait_for_all(instruction);
    for (const isa::Access& access : footprints_.of(instruction.operation)) {
      if (access.space != isa::Space::memory) continue;
      if (access.writes) {
        unseen_.push_back({access.begin(), access.end(), instruction.core, count});
      } else {
        wait_for_stores(instruction, access.begin(), access.end());
      }
    }
  }

  /// From now on, other cores may read what has been stored.
  void exchange() {
    for (const Store& store : std::exchange(unseen_, {})) {
      const auto end = cut_at(store.end);
      for (auto stretch = cut_at(store.begin); stretch != end; ++stretch)
        stretch->second[store.core] = store.count;
    }
  }

 private:
  using ByCore = std::vector<int64_t>;
  using Counts = std::vector<isa::QueueCounts>;
  using Stretches = std::map<int64_t, ByCore>;  ///< The latest stores, by first address.

  struct Store {
    int64_t begin = 0;
    int64_t end = 0;
    std::int32_t core = 0;
    int64_t count = 0;
  };

  Stretches::iterator cut_at(int64_t address) {
    return stretches_.try_emplace(address, std::prev(stretches_.upper_bound(address))->second)
        .first;
  }

  void wait_for_stores(isa::Instruction& instruction, int64_t begin, int64_t end) {
    ByCore needed(counts_.size());
    for (auto stretch = std::prev(stretches_.upper_bound(begin));
         stretch != stretches_.end() && stretch->first < end; ++stretch)
      std::ranges::transform(needed, stretch->second, needed.begin(), std::ranges::max);
    for (std::int32_t core = 0; core < std::ssize(needed); ++core)
      wait(instruction, {core, isa::Queue::store, needed[core]});
  }

  void wait_for_all(isa::Instruction& instruction) {
    for (std::int32_t core = 0; core < std::ssize(counts_); ++core) {
      for (const isa::Queue queue : isa::kMemoryQueues)
        wait(instruction, {core, queue, counts_[core][queue]});
    }
  }

  void wait(isa::Instruction& instruction, const isa::CoreWait& wait) {
    int64_t& known =
        known_[instruction.core][queue_of(instruction.operation)][wait.core][wait.queue];
    if (wait.core == instruction.core || wait.count <= known) return;
    known = wait.count;
    instruction.core_waits.push_back(wait);
  }

  isa::Footprints footprints_;
  Counts counts_;
  std::vector<PerEnum<isa::Queue, Counts>> known_;  ///< What each queue has waited for.
  Stretches stretches_;
  std::vector<Store> unseen_;
};

}  // namespace

void derive_core_waits(std::span<isa::Instruction> instructions,
                       std::span<const std::size_t> exchanges) {
  const std::size_t cores = isa::cores_in(instructions);
  if (cores == 1) return;
  CoreWaitDeriver deriver(cores);
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (std::ranges::binary_search(exchanges, i)) deriver.exchange();
    deriver.add(instructions[i]);
  }
}

}  // namespace stridesim::compiler
