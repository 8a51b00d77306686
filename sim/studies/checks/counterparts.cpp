#include "studies/checks/counterparts.hpp"

#include <xxhash.h>

#include <map>
#include <tuple>

namespace stridesim::studies {
namespace {

using graph::Conv;
using graph::Graph;
using graph::kNoValue;
using graph::ValueId;

/// A tensor's shape and type, and a digest of the constants that make it, which is 0 for a sum's
/// input.
using Place = std::tuple<Shape, ElementType, std::uint64_t>;

bool averages(const graph::Node& node) {
  const auto* pool = std::get_if<graph::Pool>(&node.primitive);
  return pool != nullptr && pool->reduction == Reduction::sum;
}

/// None if the Conv has a computed parameter.
std::optional<std::uint64_t> digest_of_parameters(const Graph& graph, const graph::Node& conv) {
  std::uint64_t digest = 0;
  for (const auto role : {Conv::kWeights, Conv::kBias}) {
    if (conv.inputs[role] == kNoValue) continue;
    const graph::Value& value = graph.values[conv.inputs[role]];
    if (!value.constant) return std::nullopt;
    const Tensor elements = read_constant(value);
    digest = XXH3_64bits_withSeed(elements.data(), elements.size_bytes(), digest);
  }
  return digest;
}

/// The value at each place, or kNoValue if there are several.
std::map<Place, ValueId> places_in(const Graph& graph) {
  std::map<Place, ValueId> places;
  std::vector<bool> is_computed(graph.values.size());
  const auto note = [&](ValueId id, std::uint64_t digest) {
    const graph::Value& value = graph.values[id];
    const auto [place, is_new] = places.try_emplace({value.shape, value.type, digest}, id);
    if (place->second != id) place->second = kNoValue;
  };
  for (const graph::Node& node : graph.nodes) {
    is_computed[node.output] = true;
    if (std::holds_alternative<Conv>(node.primitive)) {
      if (const auto digest = digest_of_parameters(graph, node)) note(node.output, *digest);
    } else if (averages(node) && is_computed[node.inputs[0]]) {
      note(node.inputs[0], 0);
    }
  }
  return places;
}

}  // namespace

std::vector<std::pair<ValueId, ValueId>> counterparts(const Graph& source, const Graph& lowered) {
  const std::map<Place, ValueId> theirs = places_in(lowered);
  std::vector<std::pair<ValueId, ValueId>> pairs;
  for (const auto& [place, id] : places_in(source)) {
    const auto found = theirs.find(place);
    if (id != kNoValue && found != theirs.end() && found->second != kNoValue)
      pairs.emplace_back(id, found->second);
  }
  return pairs;
}

}  // namespace stridesim::studies
