#include "lowering/growing_values.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/quantization.hpp"

namespace stridesim::lowering {
namespace {

using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// How a value's size depends on the data.
enum class Growth { bounded, linear, faster };

constexpr float kLargestBound = 255;  // Two such factors still fit fp16.

bool only_rearranges(const Node& node) {
  return graph::only_moves(node.primitive) ||
         std::holds_alternative<graph::Concat>(node.primitive) ||
         std::holds_alternative<graph::Lookup>(node.primitive);
}

/// Whether its result can be many times its largest term, as a mean's or a maximum's cannot.
bool accumulates(const graph::Pool& pool) {
  float terms = 1;
  for (const Window& window : pool.windows) terms *= static_cast<float>(window.kernel);
  return pool.reduction == Reduction::product ||
         (pool.reduction == Reduction::sum && terms > pool.divisor);
}

class GrowthTracer {
 public:
  GrowthTracer(Graph& graph, bool multiplies_fp32)
      : graph_(graph), feeds_root_(graph.values.size()), feeds_fp16_engine_(graph.values.size()) {
    for (const graph::Value& value : graph.values) {
      const bool is_bounded = value.constant || value.type == ElementType::boolean;
      growths_.push_back(is_bounded ? Growth::bounded : Growth::linear);
    }
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      if (multiplies_fp32) note_roots(*node);
      note_engine_operands(*node);
    }
  }

  void run() {
    for (Node& node : graph_.nodes) {
      graph::Value& result = graph_.values[node.output];
      if (!is_float(result.type)) continue;
      Growth& growth = growths_[node.output] = growth_of(node);
      // An operator has chosen the types of its own intermediates.
      if (result.internal || feeds_fp16_engine_[node.output])
        growth = std::min(growth, Growth::linear);
      if (growth != Growth::faster) continue;
      result.internal = true;
      if (auto* conv = std::get_if<graph::Conv>(&node.primitive)) conv->is_wide = true;
    }
  }

 private:
  static auto operands_of(const Node& node) {
    return node.inputs | std::views::filter([](ValueId id) { return id != kNoValue; });
  }

  bool is_computed(ValueId id) const { return !graph_.values[id].constant; }

  /// Whether the result is about as large as the operands, so that a root of it tames them too.
  bool is_linear(const Node& node) const {
    const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
    if (step == nullptr)
      return only_rearranges(node) || std::holds_alternative<graph::Pool>(node.primitive);
    using enum Function;
    switch (step->function) {
      case copy:
      case clamp:
      case add:
      case subtract:
      case maximum: return true;
      case multiply:
      case divide:
      case affine: return !is_computed(node.inputs[0]) || !is_computed(node.inputs[1]);
      default: return false;
    }
  }

  void note_roots(const Node& node) {
    if (const auto* step = std::get_if<graph::Elementwise>(&node.primitive)) {
      const Function function = step->function;
      if (function == Function::sqrt || function == Function::log || function == Function::divide)
        feeds_root_[node.inputs.back()] = true;
    }
    if (!feeds_root_[node.output] || !is_linear(node)) return;
    for (const ValueId id : operands_of(node)) feeds_root_[id] = true;
  }

  void note_engine_operands(const Node& node) {
    const bool narrows = std::holds_alternative<graph::Conv>(node.primitive)
                             ? !feeds_root_[node.output]
                             : only_rearranges(node) && feeds_fp16_engine_[node.output];
    if (!narrows) return;
    for (const ValueId id : operands_of(node)) feeds_fp16_engine_[id] = true;
  }

  Growth growth_of(const Node& node) const {
    Growth most = Growth::bounded;
    for (const ValueId id : operands_of(node)) most = std::max(most, growths_[id]);
    if (const auto* step = std::get_if<graph::Elementwise>(&node.primitive))
      return growth_of(*step, node.inputs, most);
    if (const auto* pool = std::get_if<graph::Pool>(&node.primitive))
      return accumulates(*pool) ? Growth::faster : most;
    const bool is_conv = std::holds_alternative<graph::Conv>(node.primitive);
    return is_conv ? std::max(most, Growth::linear) : most;
  }

  /// `most` is that of the operands.
  Growth growth_of(const graph::Elementwise& step, const std::vector<ValueId>& operands,
                   Growth most) const {
    using enum Function;
    switch (step.function) {
      case exp:
      case sinh:
      case cosh:
      case tan:
      case power: return Growth::faster;
      case multiply:
      case affine: {
        const Growth least = std::min(growths_[operands[0]], growths_[operands[1]]);
        return operands[0] == operands[1] || least != Growth::bounded ? Growth::faster : most;
      }
      case divide: {
        // A Softmax or a norm divides by its own intermediate, which is as large as need be.
        const ValueId divisor = operands[1];
        const bool is_own = graph_.values[divisor].internal && growths_[divisor] != Growth::faster;
        return is_computed(divisor) && !is_own ? Growth::faster : most;
      }
      case clamp:
        return step.alpha >= -kLargestBound && step.beta <= kLargestBound ? Growth::bounded : most;
      case hard_sigmoid:
      case sigmoid:
      case tanh:
      case erf:
      case log:
      case sign:
      case sin:
      case cos:
      case asin:
      case acos:
      case atan:
      case asinh:
      case acosh: return Growth::bounded;
      default: return most;
    }
  }

  Graph& graph_;
  std::vector<Growth> growths_;
  std::vector<bool> feeds_root_;  ///< Or a logarithm or a divisor, through linear steps.
  std::vector<bool> feeds_fp16_engine_;
};

}  // namespace

void widen_growing_values(Graph& graph, bool multiplies_fp32) {
  GrowthTracer(graph, multiplies_fp32).run();
}

}  // namespace stridesim::lowering
