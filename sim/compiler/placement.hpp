#pragma once

#include <optional>
#include <vector>

#include "compiler/assembler.hpp"
#include "compiler/residency.hpp"
#include "graph/graph.hpp"

namespace stridesim::compiler {

/// Decides where each value of a graph lives, and gives up its SRAM after its last reader.
class Placement {
 public:
  /// Places the network's inputs.
  Placement(const graph::Graph& graph, Assembler& assembler);

  /// Where a value is. A constant is put in memory, laid out in `order` or else row by row.
  View of(graph::ValueId id, const AxisOrder& order = {});

  /// Puts a constant in memory as `type`.
  View place_constant(graph::ValueId id, ElementType type, const AxisOrder& order);

  /// A place for a node's result: in SRAM if it fits and that pays, and otherwise in memory.
  View create(graph::ValueId id, const AxisOrder& order);

  /// A place for a tensor that is no value of the graph: in SRAM if it fits.
  View create_temporary(const Shape& shape, ElementType type, const AxisOrder& order);

  /// Whether a result may take the SRAM of `operand`, which nothing else reads from now on.
  bool may_overwrite(graph::ValueId operand, graph::ValueId result) const;

  void assign(graph::ValueId id, View view);

  /// Counts a node's reads.
  void finish(const graph::Node& node);

  isa::Port port(const graph::Terminal& terminal);

 private:
  std::optional<View> in_sram(const Shape& shape, ElementType type, const AxisOrder& order);
  View in_memory(graph::ValueId id, const AxisOrder& order);
  View in_memory(const Shape& shape, ElementType type, const AxisOrder& order);
  void place_inputs();

  const graph::Graph& graph_;
  Assembler& assembler_;
  std::vector<std::optional<View>> views_;
  std::vector<int64_t> readers_left_;
  std::vector<bool> channels_whole_;  ///< Whether a value may be channel-blocked.
  Residency residency_;
};

}  // namespace stridesim::compiler
