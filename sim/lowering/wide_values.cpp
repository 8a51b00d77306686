#include "lowering/wide_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stridesim::lowering {
namespace {

using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;
using Flags = std::vector<bool>;  ///< By value.

bool applies(const Node* node, std::initializer_list<Function> functions) {
  const auto* step = node == nullptr ? nullptr : std::get_if<graph::Elementwise>(&node->primitive);
  return step != nullptr && std::ranges::count(functions, step->function) > 0;
}

bool combines(const Node& node) {
  return applies(&node, {Function::add, Function::subtract, Function::select, Function::minimum,
                         Function::maximum});
}

bool is_on_engine(const Node& node) { return std::holds_alternative<graph::Conv>(node.primitive); }

bool reads_any(const Node& node, const Flags& flags) {
  return std::ranges::any_of(node.inputs, [&](ValueId id) { return id != kNoValue && flags[id]; });
}

double in_fp16(double number) {
  return number == 0 ? 0 : Tensor::from_reals(ElementType::fp16, {}, {number}).reals().front();
}

bool is_tiny(double number) { return number != 0 && in_fp16(number) == 0; }

class Widener {
 public:
  explicit Widener(Graph& graph)
      : graph_(graph), producers_(graph.values.size()), follows_conv_(none()), side_(none()) {
    for (const Node& node : graph.nodes) {
      producers_[node.output] = &node;
      follows_conv_[node.output] = is_on_engine(node) || reads_any(node, follows_conv_);
    }
  }

  void run() {
    widen_masked_scores();
    widen_constants();
    widen_whole_numbers();
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      if (side_[node->output]) widen_sides(*node);
    }
  }

 private:
  Flags none() const { return Flags(graph_.values.size()); }
  bool is_real(ValueId id) const { return is_float(graph_.values[id].type); }

  void widen(ValueId id) {
    if (is_real(id)) graph_.values[id].internal = true;
  }

  /// Widens the operands that no Conv has touched, and later all that they are made from.
  void widen_sides(const Node& node) {
    for (const ValueId id : node.inputs) {
      if (follows_conv_[id] || !is_real(id)) continue;
      widen(id);
      side_[id] = true;
    }
  }

  /// The values on their way to a network's first Convs, which are features and not masks.
  Flags features() const {
    Flags feeds_conv = none();
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      if (is_on_engine(*node)) {
        feeds_conv[node->inputs[graph::Conv::kInput]] = true;
      } else if (feeds_conv[node->output] && !follows_conv_[node->output]) {
        for (const ValueId id : node->inputs)
          feeds_conv[id] = feeds_conv[id] || is_whole_of(*node, id);
      }
    }
    return feeds_conv;
  }

  bool is_whole_of(const Node& node, ValueId operand) const {
    return graph_.values[operand].shape == graph_.values[node.output].shape;
  }

  /// The values that have taken in a mask: something from the side was added or selected.
  Flags masked_values() const {
    const Flags is_feature = features();
    const auto is_side = [&](ValueId id) {
      return is_real(id) && !follows_conv_[id] && !is_feature[id];
    };
    Flags masked = none();
    for (const Node& node : graph_.nodes) {
      if (is_on_engine(node) || std::holds_alternative<graph::Pool>(node.primitive)) continue;
      // A Gemm's C, but not a batch norm's shift.
      const bool shifts = applies(&node, {Function::affine}) && is_whole_of(node, node.inputs[2]);
      const bool joins = combines(node) ? std::ranges::any_of(node.inputs, is_side)
                                        : shifts && is_side(node.inputs[2]);
      masked[node.output] = is_real(node.output) && (joins || reads_any(node, masked));
    }
    return masked;
  }

  /// The maximum that the node takes off its first operand, if it is the start of a Softmax.
  ValueId softmax_maximum(const Node& node) const {
    const Node* maximum =
        applies(&node, {Function::subtract}) ? producers_[node.inputs[1]] : nullptr;
    const auto* pool = maximum == nullptr ? nullptr : std::get_if<graph::Pool>(&maximum->primitive);
    const bool is_start = pool != nullptr && pool->reduction == Reduction::max &&
                          maximum->inputs[0] == node.inputs[0];
    return is_start ? maximum->output : kNoValue;
  }

  void widen_masked_scores() {
    const Flags masked = masked_values();
    Flags is_score = none();
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const ValueId maximum = softmax_maximum(*node);
      if (maximum != kNoValue && masked[node->inputs[0]]) {
        is_score[node->inputs[0]] = true;
        widen(maximum);
        widen(node->output);
      }
      // A softmax that is spelt out need not take off the maximum.
      if (applies(&*node, {Function::exp}) && masked[node->inputs[0]])
        is_score[node->inputs[0]] = true;
      if (!is_score[node->output]) continue;
      widen(node->output);
      widen_sides(*node);
      for (const ValueId id : node->inputs) is_score[id] = is_score[id] || masked[id];
    }
  }

  /// That of a constant which a step reads. Of a larger one only a mask or a bound can be so large.
  double size_of(ValueId id, const Node& reader) {
    const graph::Value& value = graph_.values[id];
    const bool is_scalar = element_count(value.shape) == 1;
    if (!value.constant || !is_real(id) || !(is_scalar || (combines(reader) && !value.internal)))
      return 0;
    const std::optional<double> size = largest_finite_size(value);
    if (!size && is_scalar && !std::exchange(lacks_scalars_, true)) {
      graph_.warnings.emplace_back(
          "scalar constants are absent; the cycles are those of scalars that fit fp16");
    }
    return size.value_or(0);
  }

  void widen_constants() {
    Flags is_large = none();
    for (const Node& node : graph_.nodes) {
      if (is_on_engine(node)) continue;
      // A tiny one guards a division, so its sum or its clamp must not round to zero either.
      const bool guards = applies(&node, {Function::add, Function::maximum});
      if (applies(&node, {Function::clamp}) &&
          is_tiny(std::get<graph::Elementwise>(node.primitive).alpha)) {
        widen(node.output);
      }
      for (const ValueId id : node.inputs) {
        const double number = size_of(id, node);
        if (std::isinf(in_fp16(number))) is_large[id] = true;
        if (is_large[id] || is_tiny(number)) widen(id);
        if (guards && is_tiny(number)) widen(node.output);
      }
      const bool reduces_range =
          applies(&node, {Function::exp, Function::log, Function::sigmoid, Function::tanh});
      if (reduces_range || !is_real(node.output) || !reads_any(node, is_large)) continue;
      is_large[node.output] = true;
      widen(node.output);
    }
  }

  // fp16 holds every 8-bit integer, but none above 2,048 for sure. An angle of many turns
  // likewise needs its last digits.
  void widen_whole_numbers() {
    Flags is_whole = none();
    const auto is_exact = [&](ValueId id) {
      return is_whole[id] || !is_real(id) || graph_.values[id].constant.has_value();
    };
    for (const Node& node : graph_.nodes) {
      if (is_on_engine(node)) continue;
      const ValueId first = node.inputs[0];
      const bool casts = applies(&node, {Function::copy, Function::wrap});
      const bool takes_angle = applies(&node, {Function::sin, Function::cos, Function::tan});
      if (takes_angle || (casts && !is_real(node.output))) widen_sides(node);
      const bool starts = casts && !is_real(first) && bytes_of(graph_.values[first].type) > 1;
      if (!starts && !(reads_any(node, is_whole) && std::ranges::all_of(node.inputs, is_exact)))
        continue;
      is_whole[node.output] = is_real(node.output);
      widen(node.output);
      widen_sides(node);
    }
  }

  Graph& graph_;
  std::vector<const Node*> producers_;
  Flags follows_conv_;
  Flags side_;
  bool lacks_scalars_ = false;
};

}  // namespace

std::optional<double> largest_finite_size(const graph::Value& constant) {
  try {
    double size = 0;
    for (const double number : read_constant(constant).reals()) {
      if (std::isfinite(number)) size = std::max(size, std::abs(number));
    }
    return size;
  } catch (const graph::AbsentData&) {
    return std::nullopt;
  }
}

void keep_wide_values(Graph& graph) { Widener(graph).run(); }

}  // namespace stridesim::lowering
