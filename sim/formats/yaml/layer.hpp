#pragma once

#include <cstdint>

#include "formats/yaml/fields.hpp"
#include "graph/network.hpp"

namespace stridesim::formats {

/// The keys that place any layer in the network, whatever it computes.
inline constexpr auto kPlacementKeys = spelled("name", "input", "when");

struct LayerResults {
  std::string output;
  std::vector<std::string> caches;  ///< The keys and values that an attention layer hands on.
};

/// Adds the operator that `layer` describes, with its seeded weights, batch norm and activation.
/// `inputs` are value names, and so are the results.
LayerResults add_layer(graph::NetworkBuilder& builder, const Field& layer, const std::string& name,
                       const std::vector<std::string>& inputs, std::uint64_t seed);

}  // namespace stridesim::formats
