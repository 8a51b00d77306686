#pragma once

#include <optional>
#include <vector>

#include "compiler/cost/conv_cost.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// A plan for a step whose operands have their homes.
struct Option {
  schedule::Plan plan;
  int64_t bytes = 0;  ///< Of its buffers.
  StepCost cost;

  /// For a Conv that may take more slots where SRAM is left over.
  std::optional<TileCost> tiles;
};

/// A step's best plans, from the one that takes least SRAM to the fastest. A plan stays only if it
/// beats all smaller ones, so the front of a larger SRAM continues that of a smaller.
class Front {
 public:
  explicit Front(int64_t sram_bytes);

  /// A plan of this size is worth adding only if its score is below this.
  double bar(int64_t bytes) const;

  void add(Option option);

  /// Notes a plan's size, and says whether the SRAM could hold it.
  bool admits(int64_t bytes);

  const std::vector<Option>& options() const { return options_; }

  /// Smaller plans all count as this size: a few more bytes help no neighbour.
  int64_t small_bytes() const { return small_bytes_; }

  /// What the smallest plan needs, even if that is too much; kLargest if none was tried.
  int64_t least_bytes() const { return least_bytes_; }

 private:
  struct Point {
    int64_t bytes = 0;
    double bar = 0;
  };

  int64_t sram_bytes_;
  int64_t small_bytes_;
  int64_t least_bytes_ = kLargest;
  std::vector<Point> points_;  ///< One for each option.
  std::vector<Option> options_;
};

}  // namespace stridesim::compiler
