#include "compiler/conv/planner.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

// Bounds the memory and the look-ups of a long network whose layers all differ.
constexpr std::size_t kMostRemembered = 1024;

void forget_place(View& view) {
  view.address = 0;
  view.lease.reset();
}

/// Clears what no plan depends on, so that problems of one form compare equal.
void keep_only_form(ConvProblem& problem) {
  forget_place(problem.input);
  forget_place(problem.output);
  for (std::optional<View>* operand :
       {&problem.residual, &problem.bias, &problem.scales, &problem.weight_zero_points}) {
    if (operand->has_value()) forget_place(**operand);
  }
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    problem.origin[axis] %= problem.keep_every[axis];
  }
  problem.fill = 0;
  problem.input_zero_point = problem.output_zero_point = 0;
  problem.clamp = problem.residual_clamp = {};
}

}  // namespace

ConvPlan ConvPlanner::plan(ConvProblem problem, int64_t sram_bytes) {
  const PlanSearch& found = search(std::move(problem), sram_bytes);
  if (found.best.fits()) return found.best;
  if (found.least_sram_bytes < kLargest) refuse_small_sram(found.least_sram_bytes, hardware_);
  throw Error("",
              fmt::format("its smallest tile needs {} bytes of accumulators, but "
                          "conv.accumulator_bytes is {}",
                          found.least_accumulator_bytes, hardware_.conv_accumulator_bytes),
              Grounds::hardware("conv.accumulator_bytes"));
}

double ConvPlanner::cycles(ConvProblem problem, int64_t sram_bytes) {
  return search(std::move(problem), sram_bytes).best.cycles;
}

const PlanSearch& ConvPlanner::search(ConvProblem problem, int64_t sram_bytes) {
  keep_only_form(problem);
  const std::array key{sram_bytes, problem.pixels(), problem.channels, problem.filters};
  for (auto [known, end] = known_.equal_range(key); known != end; ++known) {
    if (known->second.problem == problem) return known->second.search;
  }
  if (known_.size() == kMostRemembered) known_.clear();
  const PlanSearch found = search_plans(problem, sram_bytes, hardware_);
  return known_.emplace(key, Known{std::move(problem), found})->second.search;
}

}  // namespace stridesim::compiler
