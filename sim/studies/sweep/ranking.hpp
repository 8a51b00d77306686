#pragma once

#include <vector>

#include "studies/sweep/design.hpp"

namespace stridesim::studies::sweep {

/// The best of the designs that it is offered, in whatever order.
class Ranking {
 public:
  void offer(Design design);

  int64_t meeting() const { return meeting_; }

  /// The best few that meet the goal, best first. If none does, the nearest.
  std::vector<Design> leaders() const;

  /// Whether a design that ranks no better than `bound` could be the best that meets the goal.
  bool could_win(const Rank& bound) const;

  /// Whether it could be that, or change which is the nearest.
  bool could_lead(const Rank& bound) const;

 private:
  int64_t meeting_ = 0;
  std::vector<Design> best_;
  std::vector<Design> near_;  ///< Those that miss the goal, and may yet be the nearest.
};

}  // namespace stridesim::studies::sweep
