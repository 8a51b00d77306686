#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "isa/cost/weights.hpp"

// Timing takes the form of the weights on trust, since it never reads them.
namespace stridesim::lowering {

/// The pattern that a Conv node is timed with. Weights that the network computes have none.
Sparsity sparsity_of(const graph::Graph& graph, const graph::Node& conv,
                     const isa::Hardware& hardware);

/// How a Conv node's weights are loaded.
isa::WeightCoding coding_of(const graph::Graph& graph, const graph::Node& conv,
                            const isa::Hardware& hardware);

/// Adds a warning if there is no dequantiser for weights that could use one.
void warn_of_expanded_weights(graph::Graph& graph, const isa::Hardware& hardware);

/// Adds a warning if this array cannot skip the zeros of sparse layers, or if no layer suits
/// weights.sparsity.
void warn_of_unused_sparsity(graph::Graph& graph, const isa::Hardware& hardware);

/// The weights that are timed as sparse or narrow. They are read only when it is called.
class AssumedWeights {
 public:
  AssumedWeights(const graph::Graph& lowered, const isa::Hardware& hardware);

  /// A warning for each assumption that some of them break.
  std::vector<std::string> operator()() const;

 private:
  struct Layer {
    std::string place;
    graph::Constant weights;
    Sparsity sparsity;
    std::vector<int64_t> zero_points;
    bool is_narrowed = false;
  };
  std::vector<Layer> layers_;
  int64_t bits_;
};

}  // namespace stridesim::lowering
