#include "studies/checks/layers.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/evaluator.hpp"
#include "graph/rounding.hpp"

namespace stridesim::studies {
namespace {

using graph::Conv;
using graph::ErrorBound;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// What the evaluator makes of a value.
struct Expected {
  Tensor values;
  ErrorBound bound;  ///< Empty once the simulated tensor has taken its place.
  /// From a Conv's 8-bit result to the end of its table: the same from a step lower and a step
  /// higher.
  std::vector<Tensor> neighbours;
};

Tensor moved_by(const Tensor& stored, double steps) {
  std::vector<double> values = stored.reals();
  for (double& value : values)
    value = std::clamp(value + steps, lowest_value(stored.type()), highest_value(stored.type()));
  return Tensor::from_reals(stored.type(), stored.shape(), values);
}

std::optional<WrongElement> first_outside_table(const Tensor& simulated, const Expected& expected) {
  for (int64_t i = 0; i < simulated.count(); ++i) {
    const auto matches = [&](const Tensor& outcome) {
      return outcome.data()[i] == simulated.data()[i];
    };
    if (matches(expected.values) || std::ranges::any_of(expected.neighbours, matches)) continue;
    return WrongElement{index_of(i, simulated.shape()), simulated.reals()[i],
                        expected.values.reals()[i]};
  }
  return std::nullopt;
}

std::optional<WrongElement> first_outside(const Tensor& simulated, const Expected& expected) {
  if (!expected.neighbours.empty()) return first_outside_table(simulated, expected);
  const ElementType type = simulated.type();
  const ErrorBound& bound = expected.bound;
  if (!is_float(type) && !bound.each && bound.all == 0) {
    return difference(simulated, expected.values, 0).first_wrong;
  }
  // Storing rounds once, and the library's functions are right to a few steps of fp32.
  const float relative =
      is_float(type) ? graph::roundoff(type) + 16 * graph::roundoff(ElementType::fp32) : 0;
  const float absolute = bound.all + graph::underflow(type);
  const float largest = type == ElementType::fp16 ? 65504 : std::numeric_limits<float>::max();
  const Tensor got = simulated.converted(ElementType::fp32);
  const Tensor wanted = expected.values.converted(ElementType::fp32);
  const auto* values = reinterpret_cast<const float*>(got.data());
  const auto* targets = reinterpret_cast<const float*>(wanted.data());
  const auto* own = bound.each ? reinterpret_cast<const float*>(bound.each->data()) : nullptr;
  for (int64_t i = 0, count = got.count(); i < count; ++i) {
    const float value = values[i];
    const float target = targets[i];
    const float allowed = absolute + relative * std::abs(target) + (own == nullptr ? 0 : own[i]);
    if (std::isfinite(allowed) ? std::abs(value - target) <= allowed : std::isfinite(target))
      continue;
    if (value == target || (std::isnan(value) && std::isnan(target))) continue;
    // Rounding to the type rightly makes this infinite, and a warning tells of it.
    const bool overflows =
        std::abs(target) + allowed >= largest && value == std::copysign(HUGE_VALF, target);
    if (!overflows) return WrongElement{index_of(i, got.shape()), value, target};
  }
  return std::nullopt;
}

/// Runs each source node on the simulated tensors before it.
class LayerEvaluator {
 public:
  explicit LayerEvaluator(const Observed& observed)
      : observed_(observed),
        source_(observed.source()),
        readers_(count_readers(source_)),
        held_(source_.values.size()),
        is_scaled_(source_.values.size()) {
    for (const Node& node : observed.lowered().nodes) {
      if (std::holds_alternative<Conv>(node.primitive)) convs_.emplace(node.source, &node);
    }
    for (auto node = source_.nodes.rbegin(); node != source_.nodes.rend(); ++node)
      note_scaling(*node);
  }

  /// Calls `visit(id, simulated, expected)` for each tensor of the run, while it returns true.
  template <class Visit>
  void walk(const Visit& visit) {
    for (const graph::Terminal& input : source_.inputs)
      held_[input.value] = {observed_.read(input.value)};
    for (const Node& node : source_.nodes) {
      Expected expected =
          within(source_.describe_source(node.source), [&] { return evaluate(node); });
      const ValueId id = node.output;
      const std::optional<Tensor> simulated =
          observed_.has(id) ? observed_.read(id) : observed_.read_over(id, expected.values);
      if (simulated) {
        if (!visit(id, *simulated, expected)) return;
        expected = {*simulated};
      } else if (is_8_bit(expected.values.type()) && expected.bound.all >= 1) {
        expected = {
            expected.values, {}, {moved_by(expected.values, -1), moved_by(expected.values, 1)}};
      }
      if (readers_[id] > 0) held_[id] = std::move(expected);
    }
  }

 private:
  /// Finds the results of Convs that a scale is folded into, as a batch norm's is.
  void note_scaling(const Node& node) {
    const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
    if (step == nullptr) return;
    const bool scales = step->function == Function::multiply || step->function == Function::affine;
    for (const ValueId id : node.inputs) {
      if ((scales || is_scaled_[node.output]) && !observed_.has(id)) is_scaled_[id] = true;
    }
  }

  ElementType type_on_hardware(ValueId id) const { return observed_.lowered().values[id].type; }

  Expected take(ValueId id) {
    if (source_.values[id].constant) return {read_constant(source_.values[id])};
    return --readers_[id] == 0 ? std::exchange(held_[id], {}) : held_[id];
  }

  /// The engine's operands as it multiplies them. Weights that it first scales are left to the
  /// bound.
  void narrow_operands(const Node& node, std::vector<Tensor>& operands,
                       graph::Roundings& roundings) const {
    const ElementType type = type_on_hardware(convs_.at(node.source)->inputs[Conv::kInput]);
    if (!is_float(type)) return;
    operands[Conv::kInput] = operands[Conv::kInput].converted(type);
    if (is_scaled_[node.output]) {
      roundings.weights = type;
    } else {
      operands[Conv::kWeights] = operands[Conv::kWeights].converted(type);
    }
    // The evaluator and the bound both take fp32.
    for (const auto role : {Conv::kInput, Conv::kWeights})
      operands[role] = operands[role].converted(ElementType::fp32);
  }

  /// A step of its own reads its constants in their type on the hardware.
  void narrow_constants(const Node& node, std::vector<Tensor>& operands) const {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const ValueId id = node.inputs[i];
      if (source_.values[id].constant) operands[i] = operands[i].converted(type_on_hardware(id));
    }
  }

  /// An integer Conv rounds a real bias to steps of its sums.
  float bias_rounding(const Node& node) const {
    const std::vector<float>& scales =
        std::get<Conv>(convs_.at(node.source)->primitive).integer.scales;
    const ValueId bias = node.inputs[Conv::kBias];
    const bool is_real = bias != kNoValue && is_float(source_.values[bias].type);
    if (!is_real || scales.empty()) return 0;
    return std::max(std::ranges::max(scales), -std::ranges::min(scales)) / 2;
  }

  /// A step inside a table, which the evaluator filled, so each outcome is exact.
  Expected evaluate_in_table(const Node& node) {
    std::vector<Expected> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) {
      Expected& operand = operands.emplace_back(take(id));
      if (source_.values[id].constant)
        operand.values = operand.values.converted(type_on_hardware(id));
    }
    const auto outcome = [&](std::optional<std::size_t> neighbour) {
      std::vector<const Tensor*> inputs;
      inputs.reserve(operands.size());
      for (const Expected& operand : operands) {
        inputs.push_back(neighbour && !operand.neighbours.empty() ? &operand.neighbours[*neighbour]
                                                                  : &operand.values);
      }
      const ElementType stated = source_.values[node.output].type;
      const ElementType type = type_on_hardware(node.output);
      return graph::evaluate(node.primitive, inputs,
                             !is_float(stated) ? stated
                             : is_float(type)  ? type
                                               : ElementType::fp32);
    };
    return {outcome(std::nullopt), {}, {outcome(0), outcome(1)}};
  }

  Expected evaluate(const Node& node) {
    const auto is_in_table = [&](ValueId id) {
      return id != kNoValue && !held_[id].neighbours.empty();
    };
    if (std::ranges::any_of(node.inputs, is_in_table)) return evaluate_in_table(node);
    std::vector<Tensor> operands(node.inputs.size());
    std::vector<const Tensor*> present(operands.size());
    std::vector<ErrorBound> bounds(operands.size());
    bool has_inexact_operand = false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      Expected operand = take(node.inputs[i]);
      has_inexact_operand = has_inexact_operand || operand.bound.each.has_value();
      operands[i] = std::move(operand.values);
      bounds[i] = std::move(operand.bound);
      present[i] = &operands[i];
    }
    const bool is_conv = std::holds_alternative<Conv>(node.primitive);
    graph::Roundings roundings{.result = type_on_hardware(node.output)};
    if (is_conv) narrow_operands(node, operands, roundings);
    if (!is_conv && !has_inexact_operand) narrow_constants(node, operands);

    const ElementType stated = source_.values[node.output].type;
    Expected expected{
        graph::evaluate(node.primitive, present, is_float(stated) ? ElementType::fp32 : stated)};
    expected.bound = error_bound(node.primitive, present, bounds, expected.values, roundings);
    if (is_conv) expected.bound.all += bias_rounding(node);
    return expected;
  }

  const Observed& observed_;
  const graph::Graph& source_;
  std::vector<int64_t> readers_;
  std::vector<Expected> held_;  ///< By value, until its last reader.
  std::vector<bool> is_scaled_;
  std::map<int64_t, const Node*>
      convs_;  ///< The first that the hardware runs for each source node.
};

}  // namespace

std::optional<Mismatch> check_layers(const Observed& observed) {
  std::optional<Mismatch> first;
  LayerEvaluator(observed).walk([&](ValueId id, const Tensor& simulated, const Expected& expected) {
    const std::optional<WrongElement> wrong = first_outside(simulated, expected);
    if (!wrong) return true;
    first = Mismatch{.against = "evaluator",
                     .output = tensor_name(observed.source(), id),
                     .element = *wrong,
                     .layer = observed.layer_of(id)};
    return false;
  });
  return first;
}

std::map<ValueId, Tensor> complete_thinned(const Observed& observed) {
  std::map<ValueId, Tensor> completed;
  if (observed.lowered().thinned.empty()) return completed;
  LayerEvaluator(observed).walk([&](ValueId id, const Tensor& simulated, const Expected&) {
    if (!observed.has(id)) completed.emplace(id, simulated);
    return true;
  });
  return completed;
}

}  // namespace stridesim::studies
