#include "lowering/narrowed_constants.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace stridesim::lowering {
namespace {

/// The output stage holds a bias and a residual in the type of its result.
ElementType held_type(const graph::Graph& graph, const graph::Node& node, std::size_t input) {
  const bool is_drained =
      std::holds_alternative<graph::Conv>(node.primitive) && input >= graph::Conv::kBias;
  return graph.values[is_drained ? node.output : node.inputs[input]].type;
}

/// The values that only a maximum or a minimum reads. Their padding may as well be infinite.
std::vector<bool> only_ranked(const graph::Graph& graph) {
  std::vector<int64_t> other_readers = count_readers(graph);
  for (const graph::Node& node : graph.nodes) {
    const auto* pool = std::get_if<graph::Pool>(&node.primitive);
    if (pool != nullptr && (pool->reduction == Reduction::max || pool->reduction == Reduction::min))
      --other_readers[node.inputs[0]];
  }
  std::vector<bool> flags(other_readers.size());
  for (std::size_t id = 0; id < flags.size(); ++id) flags[id] = other_readers[id] == 0;
  return flags;
}

bool is_too_large(const graph::Constant& constant) {
  constexpr int64_t kElementsAtOnce = 1 << 16;  // Few enough to stay in the cache.
  graph::ConstantReader reader(constant);
  for (int64_t first = 0; first < reader.count(); first += kElementsAtOnce) {
    const int64_t count = std::min(kElementsAtOnce, reader.count() - first);
    if (overflows_fp16(reader.elements(first, count), reader.type(), count)) return true;
  }
  return false;
}

}  // namespace

NarrowedConstants::NarrowedConstants(const graph::Graph& lowered) {
  constexpr ElementType kNarrow = ElementType::fp16;
  const std::vector<bool> is_ranked = only_ranked(lowered);
  for (const graph::Node& node : lowered.nodes) {
    const auto add = [&](const graph::Constant& constant) {
      uses_.push_back({lowered.describe_source(node.source), constant});
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == graph::kNoValue) continue;
      const graph::Value& value = lowered.values[node.inputs[i]];
      if (value.constant && is_float(value.type) && held_type(lowered, node, i) == kNarrow) {
        add(*value.constant);
      }
    }
    const auto* pad = std::get_if<graph::Pad>(&node.primitive);
    if (pad != nullptr && lowered.values[node.output].type == kNarrow && !is_ranked[node.output]) {
      add(graph::Constant(Tensor::from_reals(ElementType::fp32, {}, {pad->value})));
    }
  }
  for (const graph::Terminal& input : lowered.inputs) {
    if (!input.preset || lowered.values[input.value].type != kNarrow) continue;
    uses_.push_back({fmt::format("input '{}'", printable(input.name)), *input.preset, "a value"});
  }
  for (const graph::Terminal& output : lowered.outputs) {
    const graph::Value& value = lowered.values[output.value];
    if (!value.constant || value.type != kNarrow) continue;
    uses_.push_back({fmt::format("output '{}'", printable(output.name)), *value.constant});
  }
}

void NarrowedConstants::require_range() const {
  for (const auto& [place, constant, what] : uses_) {
    if (is_too_large(constant)) throw Error(place, fp16_overflow_text(what));
  }
}

}  // namespace stridesim::lowering
