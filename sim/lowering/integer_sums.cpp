#include "lowering/integer_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/quantization.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Graph;
using graph::Node;
using graph::ValueId;

using LazyReals = std::function<std::vector<double>()>;

bool fits_int32(double number) {
  return number >= lowest_value(ElementType::int32) && number <= highest_value(ElementType::int32);
}

/// A bias as real numbers. Its integers are used if it has any: fp32 cannot hold all of an int32.
LazyReals exact_bias(const Graph& graph, ValueId bias) {
  const auto found = graph.dequantized.find(bias);
  if (found == graph.dequantized.end()) {
    return [value = graph.values[bias]] { return read_constant(value).reals(); };
  }
  return [stored = graph.values[found->second.stored], all = found->second.quantizations] {
    std::vector<double> reals = read_constant(stored).reals();
    for (std::size_t i = 0; i < reals.size(); ++i) {
      const Quantization& own = all[i % all.size()];
      reals[i] = (reals[i] - static_cast<double>(own.zero_point)) * own.scale;
    }
    return reals;
  };
}

/// A channel whose scale is 0 is its bias alone, which that scale would wipe out too. Its weights
/// become its zero point, so that its sums are 0 at whatever scale suits the bias.
void rescale_dead_channels(Graph& graph, Node& node, const LazyReals& reals) {
  graph::IntegerConv& integer = std::get<Conv>(node.primitive).integer;
  const std::vector<double> is_live(integer.scales.begin(), integer.scales.end());
  std::vector<int64_t> zero_points = integer.weight_zero_points;
  zero_points.resize(is_live.size());
  ValueId& weights = node.inputs[Conv::kWeights];
  const Shape column =
      graph::along(0, std::ssize(graph.values[weights].shape), std::ssize(is_live));
  const std::optional<QuantizedBits> stored = graph.values[weights].stored;
  weights =
      graph.add(graph::Elementwise{Function::select},
                {graph.add_constant(Tensor::from_reals(ElementType::boolean, column, is_live)),
                 weights, graph.add_constant(Tensor::from_integers(column, zero_points))},
                node.source, graph.values[weights].type);
  graph.values[weights].stored = stored;

  if (!graph.absent_data.empty()) return;  // Scales change no cycle.
  const std::vector<double> bias = reals();
  for (std::size_t i = 0; i < bias.size(); ++i) {
    // A step is the last bit of the bias in fp32.
    if (is_live[i] == 0) integer.scales[i] = static_cast<float>(std::abs(bias[i])) * 0x1p-24F;
  }
}

/// The first filter whose sum some input takes past int32, if there is one.
std::optional<int64_t> wrapping_filter(const Tensor& weights, const graph::IntegerConv& integer,
                                       ElementType input) {
  const double lowest = lowest_value(input) - static_cast<double>(integer.input_zero_point);
  const double highest = highest_value(input) - static_cast<double>(integer.input_zero_point);
  const std::vector<float> stored = weights.floats();
  const int64_t depth = weights.count() / weights.shape()[0];
  for (int64_t filter = 0; filter < weights.shape()[0]; ++filter) {
    const auto zero_point = static_cast<double>(
        integer.weight_zero_points.empty() ? 0 : integer.weight_zero_points[filter]);
    double least = 0;
    double most = 0;
    for (int64_t i = filter * depth; i < (filter + 1) * depth; ++i) {
      const double weight = stored[i] - zero_point;
      least += std::min(weight * lowest, weight * highest);
      most += std::max(weight * lowest, weight * highest);
    }
    if (!fits_int32(least) || !fits_int32(most)) return filter;
  }
  return std::nullopt;
}

}  // namespace

void make_bias_integer(Graph& graph, Node& node) {
  const LazyReals reals = exact_bias(graph, node.inputs[Conv::kBias]);
  const std::vector<float>& scales = std::get<Conv>(node.primitive).integer.scales;
  if (std::ranges::count(scales, 0.0F) > 0) rescale_dead_channels(graph, node, reals);
  const auto make = [reals, scales = scales, where = graph.describe_source(node.source)] {
    std::vector<double> bias = reals();
    for (std::size_t i = 0; i < bias.size(); ++i) {
      if (bias[i] != 0) bias[i] = std::nearbyint(bias[i] / scales[i]);
      if (fits_int32(bias[i])) continue;
      throw Error(where, fmt::format("the bias of channel {} does not fit int32 at a scale of {}; "
                                     "quantise its weights with a larger scale",
                                     i, scales[i]));
    }
    return Tensor::from_reals(ElementType::int32, {std::ssize(bias)}, bias);
  };
  node.inputs[Conv::kBias] =
      graph.add_value({{std::ssize(scales)}, ElementType::int32, graph::Constant(make)});
}

void guard_against_wrapping(Graph& graph, Node& node) {
  const graph::IntegerConv& integer = std::get<Conv>(node.primitive).integer;
  const graph::Value weights = graph.values[node.inputs[Conv::kWeights]];
  const int64_t depth = element_count(weights.shape) / weights.shape[0];
  if (integer.scales.empty() || !weights.constant ||
      fits_int32(static_cast<double>(depth) * graph::kLargestProduct)) {
    return;
  }
  const auto make = [weights, integer = integer,
                     input = graph.values[node.inputs[Conv::kInput]].type,
                     where = graph.describe_source(node.source)] {
    const Tensor tensor = read_constant(weights);
    const std::optional<int64_t> filter = wrapping_filter(tensor, integer, input);
    if (!filter) return tensor;
    throw Error(where, fmt::format("the sums of channel {} can pass int32; quantise its weights "
                                   "with a larger scale, or split the layer",
                                   *filter));
  };
  node.inputs[Conv::kWeights] = graph.add_value({.shape = weights.shape,
                                                 .type = weights.type,
                                                 .constant = graph::Constant(make),
                                                 .stored = weights.stored});
}

}  // namespace stridesim::lowering
