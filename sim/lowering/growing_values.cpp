#include "lowering/growing_values.hpp"

#include <algorithm>
#include <cmath>

#include "graph/quantization.hpp"
#include "lowering/wide_values.hpp"

namespace stridesim::lowering {
namespace {

using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// How a value's size depends on the data.
enum class Growth { bounded, linear, faster, exponential };

constexpr float kLargestBound = 255;  // Two such factors still fit fp16.

bool only_rearranges(const Node& node) {
  return graph::only_moves(node.primitive) ||
         std::holds_alternative<graph::Concat>(node.primitive) ||
         std::holds_alternative<graph::Overwrite>(node.primitive) ||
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
      : graph_(graph),
        multiplies_fp32_(multiplies_fp32),
        feeds_root_(graph.values.size()),
        feeds_log_(graph.values.size()),
        feeds_fp16_engine_(graph.values.size()) {
    for (const graph::Value& value : graph.values) {
      const bool is_bounded = value.constant || value.type == ElementType::boolean;
      growths_.push_back(is_bounded ? Growth::bounded : Growth::linear);
    }
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      note_roots(*node);
      note_engine_operands(*node);
    }
  }

  void run() {
    for (Node& node : graph_.nodes) {
      graph::Value& result = graph_.values[node.output];
      if (!is_float(result.type)) continue;
      const Growth growth = growths_[node.output] = kept_growth(node);
      // A logarithm needs the small values that fp16 would round to zero.
      const bool needs_small = feeds_log_[node.output] && !feeds_fp16_engine_[node.output];
      if (growth >= Growth::faster || needs_small) result.internal = true;
      if (auto* conv = std::get_if<graph::Conv>(&node.primitive))
        conv->is_wide = multiplies_fp32_ && most_of_operands(node) >= Growth::faster;
    }
  }

 private:
  static std::vector<ValueId> operands_of(const Node& node) {
    std::vector<ValueId> operands = node.inputs;
    std::erase(operands, kNoValue);
    return operands;
  }

  bool is_computed(ValueId id) const { return !graph_.values[id].constant; }

  /// Whether the result is about as large as the operands, so that a root of it reduces_range them
  /// too.
  bool is_linear(const Node& node) const {
    const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
    if (step == nullptr)
      return only_rearranges(node) || std::holds_alternative<graph::Pool>(node.primitive) ||
             std::holds_alternative<graph::Resample>(node.primitive);
    using enum Function;
    switch (step->function) {
      case copy:
      case clamp:
      case add:
      case subtract:
      case abs:
      case select:
      case mask:
      case minimum:
      case maximum: return true;
      case multiply:
      case divide:
      case affine: return !is_computed(node.inputs[0]) || !is_computed(node.inputs[1]);
      default: return false;
    }
  }

  /// The operand that the node takes a root or a logarithm of, or divides by; else kNoValue.
  ValueId range_reduced_operand(const Node& node) const {
    const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
    if (step == nullptr) return kNoValue;
    const Function function = step->function;
    if (function == Function::sqrt || function == Function::log || function == Function::divide)
      return node.inputs.back();
    const bool is_root = function == Function::power && !is_computed(node.inputs[1]) &&
                         largest_finite_size(graph_.values[node.inputs[1]]).value_or(1) < 1;
    return is_root ? node.inputs[0] : kNoValue;
  }

  void note_roots(const Node& node) {
    if (const ValueId id = range_reduced_operand(node); id != kNoValue) {
      feeds_root_[id] = true;
      if (std::get<graph::Elementwise>(node.primitive).function == Function::log)
        feeds_log_[id] = true;
    }
    if (!feeds_root_[node.output] || !is_linear(node)) return;
    for (const ValueId id : operands_of(node)) {
      feeds_root_[id] = true;
      if (feeds_log_[node.output]) feeds_log_[id] = true;
    }
  }

  void note_engine_operands(const Node& node) {
    const bool narrows = std::holds_alternative<graph::Conv>(node.primitive)
                             ? !multiplies_fp32_ || !feeds_root_[node.output]
                             : only_rearranges(node) && feeds_fp16_engine_[node.output];
    if (!narrows) return;
    for (const ValueId id : operands_of(node)) feeds_fp16_engine_[id] = true;
  }

  Growth most_of_operands(const Node& node) const {
    Growth most = Growth::bounded;
    for (const ValueId id : operands_of(node)) most = std::max(most, growths_[id]);
    return most;
  }

  /// As far as it is a reason to keep the result wide.
  Growth kept_growth(const Node& node) const {
    const Growth growth = growth_of(node);
    // An operator has chosen the types of its own intermediates, for ordinary operands.
    if (graph_.values[node.output].internal)
      return std::min(growth, std::clamp(most_of_operands(node), Growth::linear, Growth::faster));
    // No engine could take bare exponentials in fp16, as a softmax that divides last gives them.
    const bool stays = growth == Growth::exponential && multiplies_fp32_;
    return feeds_fp16_engine_[node.output] && !stays ? std::min(growth, Growth::linear) : growth;
  }

  Growth growth_of(const Node& node) const {
    if (only_rearranges(node)) return most_of_operands(node);
    const Growth most = std::min(most_of_operands(node), Growth::faster);
    if (const auto* step = std::get_if<graph::Elementwise>(&node.primitive))
      return growth_of(*step, node.inputs, most);
    if (const auto* pool = std::get_if<graph::Pool>(&node.primitive))
      return accumulates(*pool) ? Growth::faster : most;
    if (!std::holds_alternative<graph::Conv>(node.primitive)) return most;
    const bool squares =
        feeds_root_[node.output] && is_computed(node.inputs[graph::Conv::kWeights]);
    return squares ? Growth::faster : std::max(most, Growth::linear);
  }

  /// `most` is that of the operands.
  Growth growth_of(const graph::Elementwise& step, const std::vector<ValueId>& operands,
                   Growth most) const {
    using enum Function;
    switch (step.function) {
      case exp: return Growth::exponential;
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
        const bool is_own = graph_.values[divisor].internal && growths_[divisor] < Growth::faster;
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
  bool multiplies_fp32_;
  std::vector<Growth> growths_;
  std::vector<bool> feeds_root_;  ///< Or a logarithm or a divisor, through linear steps.
  std::vector<bool> feeds_log_;
  std::vector<bool> feeds_fp16_engine_;
};

}  // namespace

void widen_growing_values(Graph& graph, bool multiplies_fp32) {
  GrowthTracer(graph, multiplies_fp32).run();
}

}  // namespace stridesim::lowering
