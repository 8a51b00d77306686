#pragma once

#include <functional>
#include <map>

#include "compiler/conv/describe.hpp"
#include "compiler/conv/planner.hpp"
#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// Whether the node's result may be another view of its input's bytes.
bool may_be_view(const graph::Node& node);

/// Finds the nodes that each Conv's loads perform.
class LoadFusion {
 public:
  explicit LoadFusion(const graph::Graph& graph);

  FusedConv of(const graph::Node& conv) const;

 private:
  std::map<graph::ValueId, const graph::Node*> in_load_;  ///< By output.
};

/// Prices a node before its operands have addresses, for choosing lowerings and placements.
class Estimator {
 public:
  struct Conditions {
    std::function<bool(graph::ValueId)> on_chip;
    int64_t working_bytes = 0;  ///< The SRAM that is left for tiles.
  };

  Estimator(const graph::Graph& graph, const isa::Hardware& hardware)
      : graph_(graph), hardware_(hardware), fusion_(graph), planner_(hardware) {}

  /// Infinite if its tiles do not fit.
  double cycles(const graph::Node& node, const Conditions& conditions);

 private:
  View view_of(graph::ValueId id, const Conditions& conditions) const;
  double conv_cycles(const graph::Node& node, const Conditions& conditions);
  double stream_cycles(const graph::Node& node, const Conditions& conditions) const;
  int64_t unit_cycles(const graph::Node& node) const;

  const graph::Graph& graph_;
  const isa::Hardware& hardware_;
  LoadFusion fusion_;
  ConvPlanner planner_;
};

}  // namespace stridesim::compiler
