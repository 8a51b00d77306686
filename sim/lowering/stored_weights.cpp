#include "lowering/stored_weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "graph/pruning.hpp"

namespace stridesim::lowering {
namespace {

/// Whether each filter's integers lie within a range that so many bits can tell apart.
bool fits_in_bits(const Tensor& weights, int64_t bits) {
  if (is_float(weights.type())) return false;
  const std::vector<float> values = weights.floats();
  const int64_t products = weights.count() / weights.shape()[0];
  for (auto filter = values.begin(); filter != values.end(); filter += products) {
    const auto [least, most] = std::minmax_element(filter, filter + products);
    if (*most - *least >= std::exp2(bits)) return false;
  }
  return true;
}

std::string first_and_others(const std::vector<std::string>& places) {
  if (places.size() == 1) return places[0];
  return fmt::format("{} and {} more", places[0], places.size() - 1);
}

}  // namespace

Sparsity sparsity_of(const graph::Graph& graph, const graph::Node& conv,
                     const isa::Hardware& hardware) {
  const graph::Value& weights = graph.values[conv.inputs[graph::Conv::kWeights]];
  if (!weights.constant) return {};
  return isa::sparsity_of(graph.sources[conv.source].sparsity, weights.shape[1], hardware);
}

isa::WeightCoding coding_of(const graph::Graph& graph, const graph::Node& conv,
                            const isa::Hardware& hardware) {
  const graph::Value& weights = graph.values[conv.inputs[graph::Conv::kWeights]];
  if (!weights.constant) return {};
  return isa::coding_of(weights.type, weights.stored, sparsity_of(graph, conv, hardware), hardware);
}

void warn_of_expanded_weights(graph::Graph& graph, const isa::Hardware& hardware) {
  if (hardware.weights_dequantizer_lanes > 0) return;
  isa::Hardware with_one = hardware;
  with_one.weights_dequantizer_lanes = 1;
  const bool would_gain = std::ranges::any_of(graph.nodes, [&](const graph::Node& node) {
    return std::holds_alternative<graph::Conv>(node.primitive) &&
           coding_of(graph, node, with_one).dequantizes;
  });
  if (!would_gain) return;
  graph.warnings.emplace_back(
      "weights.dequantizer_lanes is 0, so memory holds the quantised weights expanded to the type "
      "that the array multiplies");
}

void warn_of_unused_sparsity(graph::Graph& graph, const isa::Hardware& hardware) {
  const bool has_sparse_layers = std::ranges::any_of(graph.nodes, [&](const graph::Node& node) {
    return std::holds_alternative<graph::Conv>(node.primitive) &&
           !sparsity_of(graph, node, hardware).is_dense();
  });
  if (has_sparse_layers && hardware.conv_sparse_speedup == 1) {
    graph.warnings.emplace_back(
        "some layers are sparse, but this array multiplies their zeros too; set "
        "conv.sparse_speedup, "
        "or SparsitySupport in a SCALE-Sim configuration");
  } else if (!has_sparse_layers && !hardware.weights_sparsity.is_dense()) {
    graph.warnings.push_back(fmt::format(
        "weights.sparsity applies to no layer, since none has a multiple of {} input channels",
        hardware.weights_sparsity.block));
  }
}

AssumedWeights::AssumedWeights(const graph::Graph& lowered, const isa::Hardware& hardware)
    : bits_(hardware.weights_bits.value_or(kLargest)) {
  if (!hardware.decodes_weights()) return;
  for (const graph::Node& node : lowered.nodes) {
    const auto* conv = std::get_if<graph::Conv>(&node.primitive);
    if (conv == nullptr) continue;
    const graph::Value& weights = lowered.values[node.inputs[graph::Conv::kWeights]];
    if (!weights.constant) continue;
    // A layer that gives its own pattern has weights that were made to it.
    const bool is_assumed = lowered.sources[node.source].sparsity.is_dense();
    layers_.push_back({lowered.describe_source(node.source), *weights.constant,
                       is_assumed ? sparsity_of(lowered, node, hardware) : Sparsity{},
                       conv->integer.weight_zero_points, bits_ < 8 * bytes_of(weights.type)});
  }
}

std::vector<std::string> AssumedWeights::operator()() const {
  std::vector<std::string> too_dense;
  std::vector<std::string> too_wide;
  for (const Layer& layer : layers_) {
    if (!layer.sparsity.is_dense() &&
        !graph::has_pattern(layer.weights.get(), layer.sparsity, layer.zero_points))
      too_dense.push_back(layer.place);
    if (layer.is_narrowed && !fits_in_bits(layer.weights.get(), bits_))
      too_wide.push_back(layer.place);
  }
  std::vector<std::string> warnings;
  const auto warn = [&](const std::vector<std::string>& places, std::string_view fault) {
    if (places.empty()) return;
    warnings.push_back(
        fmt::format("{}: the weights {}. The values are this model's, but the cycles are those of "
                    "a model whose weights do",
                    first_and_others(places), fault));
  };
  warn(too_dense, "do not have the pattern of weights.sparsity");
  warn(too_wide, "do not fit integers of weights.bits");
  return warnings;
}

}  // namespace stridesim::lowering
