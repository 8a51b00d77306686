#include "studies/checks/equivalence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/evaluator.hpp"
#include "graph/quantization.hpp"
#include "lowering/folding.hpp"
#include "lowering/quantization.hpp"
#include "studies/checks/counterparts.hpp"
#include "studies/checks/observed.hpp"
#include "studies/checks/slack.hpp"

namespace stridesim::studies {
namespace {

using graph::Graph;
using graph::ValueId;

/// A tensor that is meant to be the same in both graphs.
struct TensorPair {
  std::string name;
  ValueId in_source = graph::kNoValue;
  ValueId in_lowered = graph::kNoValue;
  bool is_output = false;
  bool is_inferred = false;  ///< From the graphs' structure, and not from its name.
  Tensor expected;
  bool was_compared = false;
  Likeness likeness;
};

std::vector<bool> computed_values(const Graph& graph) {
  std::vector<bool> is_computed(graph.values.size());
  for (const graph::Node& node : graph.nodes) is_computed[node.output] = true;
  return is_computed;
}

std::vector<TensorPair> named_twins(const Graph& source, const Graph& lowered) {
  std::map<std::string_view, ValueId> theirs;
  for (const auto& [name, id, is_channels_last] : *lowered.names) theirs.emplace(name, id);
  for (const graph::Terminal& input : source.inputs) theirs.erase(input.name);
  for (const graph::Terminal& output : source.outputs) theirs.erase(output.name);
  const std::vector<bool> in_source = computed_values(source);
  const std::vector<bool> in_lowered = computed_values(lowered);
  std::vector<TensorPair> twins;
  for (const auto& [name, id, is_channels_last] : *source.names) {
    const auto found = theirs.find(name);
    if (found != theirs.end() && in_source[id] && in_lowered[found->second])
      twins.push_back({name, id, found->second});
  }
  const std::vector<std::size_t> positions = matching_outputs(source, lowered);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    twins.push_back({source.outputs[i].name, source.outputs[i].value,
                     lowered.outputs[positions[i]].value, true});
  }
  return twins;
}

std::vector<TensorPair> twins_of(const Graph& source, const Graph& lowered) {
  std::vector<TensorPair> twins = named_twins(source, lowered);
  std::set<ValueId> in_source;
  std::set<ValueId> in_lowered;
  for (const TensorPair& twin : twins) {
    in_source.insert(twin.in_source);
    in_lowered.insert(twin.in_lowered);
  }
  for (const auto& [ours, theirs] : counterparts(source, lowered)) {
    if (in_source.insert(ours).second && in_lowered.insert(theirs).second)
      twins.push_back({.in_source = ours, .in_lowered = theirs, .is_inferred = true});
  }
  std::ranges::stable_sort(twins, {}, &TensorPair::in_source);
  return twins;
}

/// With its quantised operators on integers, as the hardware runs them.
Graph in_integers(Graph graph) {
  lowering::fold_dequantization(graph);
  lowering::fold_into_convs(graph);
  lowering::fold_quantization(graph);
  return graph;
}

class TwinChecker {
 public:
  TwinChecker(const GraphPair& pair, std::optional<double> tolerance, Integers integers)
      : pair_(pair),
        tolerance_(tolerance),
        integers_(integers),
        twins_(twins_of(pair.source, pair.lowered)) {
    std::set<ValueId> in_source;
    std::set<ValueId> in_lowered;
    for (TensorPair& twin : twins_) {
      if (!is_comparable(twin)) continue;
      by_source_.emplace(*in_source.insert(twin.in_source).first, &twin);
      by_lowered_.emplace(*in_lowered.insert(twin.in_lowered).first, &twin);
    }
    source_slacks_ = slacks_in(pair.source, in_source, integers);
    lowered_slacks_ = slacks_in(pair.lowered, in_lowered, integers);
  }

  Equivalence run() {
    Equivalence found;
    found.source_outputs =
        graph::evaluate(pair_.source, pair_.source_inputs, [&](ValueId id, Tensor& result) {
          for (auto [twin, end] = by_source_.equal_range(id); twin != end; ++twin)
            twin->second->expected = result;
        });
    const std::vector<Tensor> outputs =
        graph::evaluate(pair_.lowered, pair_.lowered_inputs, [&](ValueId id, Tensor& result) {
          const Tensor own = result;
          for (auto [twin, end] = by_lowered_.equal_range(id); twin != end; ++twin)
            result = compare(*twin->second, own);
        });
    compare_other_outputs(found.source_outputs, outputs);
    found.compared_tensors = std::ranges::count(twins_, true, &TensorPair::was_compared);
    found.reused_names = excuse_reused_names(found.source_outputs);
    found.first_difference = first_difference();
    return found;
  }

 private:
  bool is_comparable(const TensorPair& twin) const {
    const graph::Value& a = pair_.source.values[twin.in_source];
    const graph::Value& b = pair_.lowered.values[twin.in_lowered];
    return a.shape == b.shape && is_float(a.type) == is_float(b.type);
  }

  /// Gives the tensor to go on with. That is the source's if the two are alike, so that rounding
  /// does not pile up, unless an error could hide in it.
  Tensor compare(TensorPair& twin, const Tensor& tensor) const {
    // The source has it only as an input, or was cut before it.
    if (twin.expected.count() == 0) return tensor;
    Slack slack = source_slacks_[twin.in_source];
    slack.widen(lowered_slacks_[twin.in_lowered]);
    if (tolerance_) slack.share = *tolerance_;
    twin.was_compared = true;
    twin.likeness = likeness(tensor, twin.expected, slack);
    const Tensor expected = std::exchange(twin.expected, {});
    return twin.likeness.wrong || twin.likeness.has_wide_range ? tensor : expected;
  }

  /// A compiler may give a name to another tensor, such as a Conv's result once a batch norm is
  /// folded in. That is told from a fault by the tensor being unrelated, and all else right. It may
  /// likewise move a scale past a Conv, whose result is then no twin.
  std::vector<std::string> excuse_reused_names(const std::vector<Tensor>& expected) {
    std::vector<std::string> names;
    bool has_wrong = false;
    for (const TensorPair& twin : twins_) {
      if (twin.is_output && !is_comparable(twin)) return {};
      if (!twin.likeness.wrong) continue;
      has_wrong = true;
      if (twin.is_output || !twin.likeness.is_unrelated) return {};
      if (twin.is_inferred && integers_ == Integers::exact) return {};
      if (!twin.is_inferred) names.push_back(twin.name);
    }
    if (!has_wrong) return {};
    // On its own, since a source's tensor that it went on with could have wiped out the fault.
    const std::vector<Tensor> outputs = graph::evaluate(pair_.lowered, pair_.lowered_inputs);
    const std::vector<std::size_t> positions = matching_outputs(pair_.source, pair_.lowered);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (difference(outputs[positions[i]], expected[i], usual_drift(ElementType::fp32))
              .first_wrong)
        return {};
    }
    for (TensorPair& twin : twins_) twin.likeness.wrong.reset();
    return names;
  }

  /// Those that no node computes, in one graph or the other.
  void compare_other_outputs(const std::vector<Tensor>& expected,
                             const std::vector<Tensor>& outputs) {
    const std::vector<std::size_t> positions = matching_outputs(pair_.source, pair_.lowered);
    for (TensorPair& twin : twins_) {
      if (!twin.is_output || twin.was_compared || !is_comparable(twin)) continue;
      const std::size_t i =
          std::ranges::find(pair_.source.outputs, twin.name, &graph::Terminal::name) -
          pair_.source.outputs.begin();
      twin.expected = expected[i];
      compare(twin, outputs[positions[i]]);
    }
  }

  /// A tensor of another shape may be another layout of the same, so it counts only if an output
  /// has the wrong shape too.
  std::optional<Mismatch> first_difference() const {
    const auto has_other_form = [&](const TensorPair& twin) { return !is_comparable(twin); };
    const bool forms_count = std::ranges::any_of(
        twins_, [&](const TensorPair& twin) { return twin.is_output && has_other_form(twin); });
    const auto first = std::ranges::find_if(twins_, [&](const TensorPair& twin) {
      return twin.likeness.wrong || (forms_count && has_other_form(twin));
    });
    if (first == twins_.end()) return std::nullopt;
    const TensorPair& twin = *first;
    Mismatch mismatch{
        .against = "source",
        .output = twin.is_inferred ? tensor_name(pair_.source, twin.in_source) : twin.name,
        .element = twin.likeness.wrong.value_or(WrongElement{})};
    const Graph& lowered = pair_.lowered;
    const auto node = std::ranges::find(lowered.nodes, twin.in_lowered, &graph::Node::output);
    if (node != lowered.nodes.end()) mismatch.layer = lowered.sources[node->source].name;
    if (!twin.likeness.wrong) {
      const auto form = [](const graph::Value& value) {
        return fmt::format("{} in {}", describe(value.shape), name_of(value.type));
      };
      mismatch.forms = {form(lowered.values[twin.in_lowered]),
                        form(pair_.source.values[twin.in_source])};
    }
    return mismatch;
  }

  const GraphPair& pair_;
  std::optional<double> tolerance_;
  Integers integers_;
  std::vector<TensorPair> twins_;  ///< In the source's order.
  std::multimap<ValueId, TensorPair*> by_source_;
  std::multimap<ValueId, TensorPair*> by_lowered_;
  std::vector<Slack> source_slacks_;
  std::vector<Slack> lowered_slacks_;
};

}  // namespace

std::vector<std::size_t> matching_outputs(const Graph& source, const Graph& lowered) {
  std::vector<std::size_t> positions;
  for (const graph::Terminal& output : source.outputs) {
    positions.push_back(std::ranges::find(lowered.outputs, output.name, &graph::Terminal::name) -
                        lowered.outputs.begin());
  }
  if (std::ranges::count(positions, lowered.outputs.size()) == 0) return positions;
  if (lowered.outputs.size() != positions.size()) {
    throw Error(lowered.origin,
                fmt::format("it has {} output(s), but the source has {}, and not by the same names",
                            lowered.outputs.size(), positions.size()));
  }
  std::size_t next = 0;
  for (std::size_t& position : positions) {
    if (position < positions.size()) continue;
    while (std::ranges::count(positions, next) > 0) ++next;
    position = next;
  }
  return positions;
}

Equivalence check_equivalence(const GraphPair& pair, std::optional<double> tolerance) {
  Equivalence found = TwinChecker(pair, tolerance, Integers::within_a_step).run();
  if (found.first_difference || tolerance || !is_quantized(pair.source)) return found;
  // In floats, the order of a sum can tip a tie. In integers there is no such excuse.
  const Graph source = in_integers(pair.source);
  const Graph lowered = in_integers(pair.lowered);
  const GraphPair integers{source, lowered, pair.source_inputs, pair.lowered_inputs};
  found.first_difference = TwinChecker(integers, tolerance, Integers::exact).run().first_difference;
  return found;
}

}  // namespace stridesim::studies
