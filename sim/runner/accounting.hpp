#pragma once

#include <vector>

#include "models/timeline.hpp"
#include "runner/layer_tally.hpp"
#include "runner/result.hpp"

namespace stridesim::runner {

/// Gives each cycle of a run to one layer and one cause, as docs/timing.md describes.
class Accounts {
 public:
  Accounts(const isa::Program& program, const isa::Hardware& hardware);

  /// Takes each part of the program once it has finished.
  void add(const isa::Program& part, const models::Timeline& timeline);

  std::vector<LayerResult> layers() const;
  const std::vector<CoreUse>& cores() const { return cores_; }

 private:
  void add_cores(const isa::Program& part, const models::Timeline& timeline, int64_t cycles);

  const isa::Program& program_;
  const isa::Hardware& hardware_;
  std::vector<LayerTally> tallies_;
  std::vector<Causes> causes_;
  std::vector<CoreUse> cores_;
};

Counters total_of(const std::vector<LayerResult>& layers);

}  // namespace stridesim::runner
