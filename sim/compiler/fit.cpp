#include "compiler/fit.hpp"

#include <algorithm>

#include "compiler/lone_layer.hpp"

namespace stridesim::compiler {

std::vector<NodeRefusal> nodes_that_do_not_fit(const graph::Graph& lowered,
                                               const isa::Hardware& hardware) {
  std::vector<NodeRefusal> refusals;
  for (auto first = lowered.nodes.begin(); first != lowered.nodes.end();) {
    const auto last = std::find_if(first, lowered.nodes.end(), [&](const graph::Node& node) {
      return node.source != first->source;
    });
    try {
      schedule(lone_layer(lowered, {first, last}, [](graph::ValueId) { return true; }), hardware);
    } catch (const NodeRefusal& refusal) {
      refusals.emplace_back(lowered, first->source, refusal.cause);
    } catch (const Error& refusal) {  // Its inputs or its output, before or after its nodes.
      refusals.emplace_back(lowered, first->source, refusal);
    }
    first = last;
  }
  return refusals;
}

}  // namespace stridesim::compiler
