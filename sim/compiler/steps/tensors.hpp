#pragma once

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// Whether the node's result may be another view of its input's bytes.
bool may_be_view(const graph::Node& node);

/// Gives the values of a graph their layouts and their storages, in an outline.
class Tensors {
 public:
  /// Lays out the network's inputs.
  Tensors(const graph::Graph& graph, const isa::Hardware& hardware, Outline& outline);

  /// A value's view. A constant is laid out in `order`, or else row by row.
  View of(graph::ValueId id, const AxisOrder& order = {});

  /// A copy of a constant as `type`.
  View constant(graph::ValueId id, ElementType type, const AxisOrder& order);

  /// A constant list by output channel, unless it is empty.
  std::optional<View> list(std::vector<double> entries, ElementType type);

  /// Room for packed weights, of which the untransformed network has `source_count`.
  View weights(int64_t count, int64_t source_count, ElementType type);

  /// A node's result. Every way to run its layer shares it.
  View result(const graph::Node& node, const AxisOrder& order);

  /// A tensor that is no value of the graph.
  View temporary(const Shape& shape, ElementType type, const AxisOrder& order);

  void assign(graph::ValueId id, View view) { outline_.views[id] = std::move(view); }

 private:
  void lay_out_inputs();
  View image(graph::ValueId id, const AxisOrder& order, bool in_source);
  View add_storage(const Shape& shape, ElementType type, const AxisOrder& order, bool in_source);

  const graph::Graph& graph_;
  const isa::Hardware& hardware_;
  Outline& outline_;
  std::vector<bool> channels_whole_;  ///< Whether a value may be channel-blocked.
};

}  // namespace stridesim::compiler
