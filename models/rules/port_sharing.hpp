#pragma once

#include <optional>

#include "isa/cost/cost.hpp"

namespace stridesim::models {

/// Shares the SRAM's ports as a fluid. The DMA is served first, then the queues in their order.
/// A unit that gets a part of the words that it asks for runs at that part of its speed.
class PortSharing {
 public:
  explicit PortSharing(const isa::Hardware& hardware);

  /// Starts the work of `queue`, which has none under way.
  void begin(isa::Queue queue, const isa::Demand& demand, int64_t cycle);

  /// Notes words that the DMA takes. This is cheap: they are settled by the next `advance`.
  void add_dma_words(int64_t words, int64_t cycle) {
    age_dma_words(cycle);
    newest_dma_words_ += words;
  }

  /// Shares out the cycles since the last call.
  void advance(int64_t cycle);

  /// Ends the work of `queue` if it is complete, and says whether it did.
  bool release(isa::Queue queue);

  /// The first cycle at which any work can be complete: exact unless the DMA gets in the way.
  std::optional<int64_t> next_completion() const;

 private:
  struct Work {
    double cycles_left = 0;  ///< At full speed.
    double words_per_cycle = 0;

    /// From 0 to 1, given `words` each cycle.
    double speed(double words) const {
      return words < words_per_cycle ? words / words_per_cycle : 1;
    }
  };

  void age_dma_words(int64_t cycle) {
    if (cycle == newest_dma_cycle_) return;
    dma_words_ += static_cast<double>(newest_dma_words_);
    newest_dma_words_ = 0;
    newest_dma_cycle_ = cycle;
  }

  double unit_words_;   ///< A cycle, for one unit.
  double total_words_;  ///< A cycle, for all.
  PerEnum<isa::Queue, std::optional<Work>> work_;
  int64_t cycle_ = 0;
  double dma_words_ = 0;

  // The newest words are kept apart, so that the order of calls within a cycle does not matter.
  int64_t newest_dma_words_ = 0;
  int64_t newest_dma_cycle_ = 0;
};

}  // namespace stridesim::models
