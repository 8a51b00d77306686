#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/cost/conv_cost.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// An option with the slots that it takes in the end.
struct Filled {
  schedule::Slots slots;
  int64_t bytes = 0;
  StepCost cost;
};

/// A plan for a step whose operands have their homes.
struct Option {
  schedule::Plan plan;
  int64_t bytes = 0;  ///< Of its buffers.
  StepCost cost;
  double score = 0;

  /// For a Conv that may take more slots where SRAM is left over.
  std::optional<TileCost> tiles;
  mutable std::optional<Filled> last_filled;  ///< Most rooms give the same.
};

/// A step's best plans, from the one that takes least SRAM to the fastest. A plan stays only if it
/// beats all smaller ones, so the front of a larger SRAM continues that of a smaller.
class Front {
 public:
  /// It leaves out plans that are far slower than the best within `room_bytes`.
  Front(int64_t sram_bytes, int64_t room_bytes);

  /// A plan of this size is worth adding only if its score is below this.
  double bar(int64_t bytes) const;

  void add(const Option& option);

  /// Notes a plan's size, and says whether the SRAM could hold it.
  bool admits(int64_t bytes) {
    least_bytes_ = std::min(least_bytes_, bytes);
    return bytes <= sram_bytes_;
  }

  /// Whether it has left out none of the contenders for this room.
  bool serves(int64_t room_bytes) const;

  /// The plans that fit the room and might win by what they leave of it, the fastest first.
  std::vector<const Option*> contenders(int64_t room_bytes) const;

  /// Smaller plans all count as this size: a few more bytes help no neighbour.
  static int64_t small_bytes(int64_t sram_bytes);
  int64_t small_bytes() const { return small_bytes_; }

  /// What the smallest plan needs, even if that is too much; kLargest if none was tried.
  int64_t least_bytes() const { return least_bytes_; }

 private:
  struct Point {
    int64_t bytes = 0;
    double bar = 0;
    std::unique_ptr<Option> option;
  };

  int64_t sram_bytes_;
  int64_t room_bytes_;
  int64_t small_bytes_;
  int64_t least_bytes_ = kLargest;
  double ceiling_ = kForever;
  std::vector<Point> points_;
};

}  // namespace stridesim::compiler
