#pragma once

#include <functional>
#include <vector>

#include "compiler/steps/buffers.hpp"
#include "compiler/steps/tiling.hpp"

namespace stridesim::compiler {

/// Places the slots of some buffers in a room, one by one. Each takes the best place that surely
/// leaves room for the rest.
class SlotPacker {
 public:
  /// Lower is better.
  using Rank = std::function<int64_t(Range)>;

  /// `requests` must fit the room and outlive this. A rank changes only at the `edges`.
  SlotPacker(Range room, std::span<const SlotRequest> requests, std::vector<int64_t> edges);

  /// The slots of the next request, the best first.
  std::vector<Range> place_next(const Rank& rank);

 private:
  struct Place {
    std::size_t gap = 0;
    Range range;
    int64_t rank = kLargest;
  };

  /// It looks no further once it has a place with the rank `enough`.
  Place best_place(int64_t bytes, const Rank& rank, int64_t enough) const;
  bool leaves_room(const Place& place) const;
  void take(const Place& place);

  std::span<const SlotRequest> requests_;  ///< Those that are not done.
  std::vector<int64_t> edges_;
  std::vector<Range> gaps_;
  int64_t spare_bytes_;

  // Of the slots after the one that is being placed. Those of the last request are the cells.
  int64_t largest_bytes_ = 0;
  int64_t cell_bytes_ = 0;
  int64_t cells_ = 0;
  int64_t other_bytes_ = 0;
};

}  // namespace stridesim::compiler
