#pragma once

#include <array>
#include <map>

#include "compiler/conv/plan.hpp"

namespace stridesim::compiler {

/// Plans Convs for one hardware. Networks repeat their layers, so it remembers its searches.
class ConvPlanner {
 public:
  explicit ConvPlanner(const isa::Hardware& hardware) : hardware_(hardware) {}

  /// Refuses a Conv whose smallest tiles do not fit.
  ConvPlan plan(ConvProblem problem, int64_t sram_bytes);

  /// The plan's estimate, or infinity where `plan` refuses.
  double cycles(ConvProblem problem, int64_t sram_bytes);

 private:
  struct Known {
    ConvProblem problem;
    PlanSearch search;
  };

  const PlanSearch& search(ConvProblem problem, int64_t sram_bytes);

  const isa::Hardware& hardware_;
  std::multimap<std::array<int64_t, 4>, Known> known_;  ///< By the SRAM and a few of its sizes.
};

}  // namespace stridesim::compiler
