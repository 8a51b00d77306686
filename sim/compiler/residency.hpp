#pragma once

#include <vector>

#include "compiler/estimator.hpp"

namespace stridesim::compiler {

/// Weighs keeping a result in SRAM, which saves its traffic, against the smaller tiles of the nodes
/// that run while it is there.
class Residency {
 public:
  Residency(const graph::Graph& graph, const isa::Hardware& hardware);

  /// False for a network output, and for what one is a view of.
  bool may_keep(graph::ValueId id) const { return !ends_in_memory_[storage_[id]]; }

  /// `working_bytes` is the room for tiles with the result kept.
  bool pays_to_keep(graph::ValueId id, int64_t working_bytes);

  void note_kept(graph::ValueId id);

 private:
  int64_t bytes(graph::ValueId id) const;
  bool is_kept(graph::ValueId id) const;

  const graph::Graph& graph_;
  Estimator estimator_;
  std::vector<graph::ValueId> storage_;  ///< By value: the value whose bytes it is a view of.
  std::vector<int64_t> producer_;        ///< By value: a position in the graph's nodes.
  std::vector<int64_t> last_reader_;     ///< The same, by storage.
  std::vector<bool> ends_in_memory_;     ///< By storage.
  std::vector<graph::ValueId> kept_;
};

}  // namespace stridesim::compiler
