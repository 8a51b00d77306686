#pragma once

#include <vector>

#include "models/timeline.hpp"
#include "runner/result.hpp"

namespace stridesim::runner {

using Causes = PerEnum<Cause, int64_t>;

using models::Span;

/// ⌊amount · part / whole⌋, without overflow.
inline int64_t share(int64_t amount, int64_t part, int64_t whole) {
  if (part == 0) return 0;
  if (part == whole) return amount;  // Most are all or nothing, and the division is slow.
  return static_cast<int64_t>(static_cast<__int128_t>(amount) * part / whole);
}

/// The cycles that lie in at least one span.
int64_t covered_cycles(std::vector<Span> spans);

/// A transfer's waits for the decoder, the slice unit and the pad unit are spread through it. They
/// count as its last cycles, since that is how much sooner it would have ended.
struct UnitDelays {
  explicit UnitDelays(const models::Record& record)
      : pad{record.end - record.pad.delay_cycles, record.end},
        slice{pad.begin - record.slice.delay_cycles, pad.begin},
        decoder{slice.begin - record.decoder_cycles, slice.begin} {}

  Span pad;
  Span slice;
  Span decoder;
};

/// What `cycle` is put down to if the run is waiting for this transfer.
Cause transfer_cause(const isa::Instruction& instruction, const models::Record& record,
                     int64_t cycle);

/// Gathers what belongs to one layer's own instructions, whenever they ran.
class LayerTally {
 public:
  LayerTally(const isa::Layer& layer, const isa::Hardware& hardware)
      : layer_(layer), hardware_(hardware) {}

  void add(const isa::Instruction& instruction, const models::Record& record);

  /// Notes cycles of the run that one of the layer's transfers is the cause of.
  void blame(Cause cause, int64_t cycles) { blamed_[cause] += cycles; }

  int64_t last_retirement() const { return last_retirement_; }

  /// The cycles of the next part of the program count from 0 again.
  void end_part();

  /// All but `cycles` and `cycle_causes`, which describe a span of time.
  Counters counters() const;

 private:
  void add_stream_work(const isa::Instruction& instruction, const models::Record& record);
  int64_t useful_macs() const;

  const isa::Layer& layer_;
  const isa::Hardware& hardware_;
  Counters sums_;
  Causes blamed_;
  std::vector<Span> slicing_;
  std::vector<Span> padding_;
  int64_t dense_macs_ = 0;  ///< Of its instructions, with any zeros that the engine skips.
  int64_t requested_bytes_ = 0;
  int64_t last_retirement_ = 0;
};

}  // namespace stridesim::runner
