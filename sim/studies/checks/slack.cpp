#include "studies/checks/slack.hpp"

#include <algorithm>
#include <cmath>

#include "base/strided.hpp"
#include "graph/quantization.hpp"

namespace stridesim::studies {
namespace {

// Anything larger is taken for a mask, whose exact size means nothing. fp16 ends at 65,504.
constexpr double kMaskSize = 6e4;

double size_of(double value) { return std::abs(value) < kMaskSize ? std::abs(value) : 0; }

/// What an element's error is set against: the tensor's largest element, or less where its whole
/// channel, row or column is far smaller, as a detector's scores are beside its boxes.
class Scales {
 public:
  Scales(const Shape& shape, const std::vector<double>& values) {
    for (const int64_t length : shape) by_axis_.emplace_back(length);
    std::vector<double> sizes;
    Shape index(shape.size());
    for (const double value : values) {
      const double size = size_of(value);
      if (size > 0) sizes.push_back(size);
      largest_ = std::max(largest_, size);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        double& most = by_axis_[axis][index[axis]];
        most = std::ssize(values) / shape[axis] < kFewElements ? HUGE_VAL : std::max(most, size);
      }
      next_index(index, shape);
    }
    if (sizes.empty()) return;
    const auto quartile = sizes.begin() + std::ssize(sizes) / 4;
    std::nth_element(sizes.begin(), quartile, sizes.end());
    small_ = *quartile;
  }

  double at(const Shape& index, double value) const {
    double local = largest_;
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      local = std::min(local, by_axis_[axis][index[axis]]);
    // A channel that a Relu has nearly emptied still has the errors of an ordinary one.
    local = kMargin * std::max({local, small_, largest_ / kWidestRange});
    return std::max(std::abs(value), std::min(largest_, local));
  }

  bool has_wide_range() const { return largest_ > kWidestRange / kMargin * small_; }

 private:
  static constexpr int64_t kFewElements = 16;  // So few can all be small by chance.
  static constexpr double kMargin = 8;
  static constexpr double kWidestRange = 1024;

  std::vector<std::vector<double>> by_axis_;  ///< The largest size at each position.
  double largest_ = 0;
  double small_ = 0;  ///< The lower quartile of the sizes that are not 0.
};

double distance(double value, double expected) {
  const bool are_masks = std::max(value, expected) <= -kMaskSize;
  if (value == expected || are_masks || (std::isnan(value) && std::isnan(expected))) return 0;
  return std::isfinite(value) && std::isfinite(expected) ? std::abs(value - expected) : HUGE_VAL;
}

/// Ties fall both ways, so differences of a step that lean one way come from a wrong zero point or
/// bias.
bool leans(const std::vector<double>& values, const std::vector<double>& wanted) {
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sum += values[i] - wanted[i];
    squares += (values[i] - wanted[i]) * (values[i] - wanted[i]);
  }
  return std::abs(sum) > static_cast<double>(values.size()) / 4 + 3 * std::sqrt(squares);
}

Slack own_slack(const graph::Graph& graph, const graph::Node& node) {
  const ElementType type = graph.values[node.output].type;
  const auto* conv = std::get_if<graph::Conv>(&node.primitive);
  const graph::QuantizedOperands* operands = quantized_operands(node.primitive);
  if (is_float(type)) return {.share = usual_drift(type)};
  const bool rounds =
      conv != nullptr ? !conv->integer.scales.empty() : operands != nullptr && operands->output;
  return {.step = rounds ? 1.0 : 0.0};
}

/// What the slack of a node's operand becomes in its result.
Slack passed_on(Slack slack, const graph::Node& node, std::size_t operand) {
  if (std::holds_alternative<graph::Sort>(node.primitive))
    return {.share = slack.share, .is_ranked = slack.share > 0 || slack.step > 0};
  if (slack.step == 0 || graph::only_moves(node.primitive)) return slack;
  slack.share = std::max(slack.share, usual_drift(ElementType::int8));
  if (const graph::QuantizedOperands* operands = quantized_operands(node.primitive)) {
    if (const auto& stored = operands->inputs.at(operand)) slack.step *= stored->scale;
    if (operands->output) slack.step = 0;
  } else if (std::holds_alternative<graph::Conv>(node.primitive)) {
    slack.step = 0;
  }
  return slack;
}

}  // namespace

void Slack::widen(const Slack& other) {
  share = std::max(share, other.share);
  step = std::max(step, other.step);
  is_ranked = is_ranked || other.is_ranked;
}

std::vector<Slack> slacks_in(const graph::Graph& graph, const std::set<graph::ValueId>& shared,
                             Integers integers) {
  std::vector<Slack> slacks(graph.values.size());
  for (const graph::Node& node : graph.nodes) {
    Slack& slack = slacks[node.output];
    bool is_exact = integers == Integers::exact && !is_float(graph.values[node.output].type);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const graph::ValueId id = node.inputs[i];
      if (id == graph::kNoValue) continue;
      if (!shared.contains(id)) slack.widen(passed_on(slacks[id], node, i));
      // A shared float is not always replaced by the source's.
      is_exact = is_exact && (slacks[id].is_none() ||
                              (shared.contains(id) && !is_float(graph.values[id].type)));
    }
    if (!is_exact) slack.widen(own_slack(graph, node));
  }
  return slacks;
}

Likeness likeness(const Tensor& tensor, const Tensor& expected, const Slack& slack) {
  const bool is_plain = !is_float(expected.type()) && slack.step == 0;
  const std::vector<double> values = tensor.reals();
  const std::vector<double> wanted = expected.reals();
  const Scales scales(expected.shape(), wanted);
  Likeness found{.has_wide_range = bytes_of(expected.type()) > 1 && scales.has_wide_range()};
  const std::optional<WrongElement> unequal = difference(tensor, expected, 0).first_wrong;
  if (!unequal) return found;

  int64_t wrong = 0;
  int64_t far_off = 0;
  Shape index(expected.shape().size());
  for (std::size_t i = 0; i < values.size(); ++i, next_index(index, expected.shape())) {
    const double scale = std::isfinite(wanted[i]) ? scales.at(index, wanted[i]) : 0;
    const double error = distance(values[i], wanted[i]);
    if (error > scale / 32) ++far_off;
    // Half a step more leaves room for the rounding of the step itself.
    if (error <= (is_plain ? 0 : std::max(slack.share * scale, 1.5 * slack.step))) continue;
    if (wrong++ == 0) found.wrong = {index, values[i], wanted[i]};
  }
  found.is_unrelated = far_off > std::ssize(values) / 4;
  if (slack.is_ranked) {
    const double swaps = 2 + std::max(0.01, 5 * slack.share) * static_cast<double>(values.size());
    if (static_cast<double>(wrong) <= std::min(swaps, static_cast<double>(values.size()) / 2))
      found.wrong.reset();
  } else if (!found.wrong && !is_float(expected.type()) && (is_plain || leans(values, wanted))) {
    found.wrong = unequal;
  }
  return found;
}

}  // namespace stridesim::studies
