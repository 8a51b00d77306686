#include "compiler/residency.hpp"

#include <algorithm>
#include <numeric>

namespace stridesim::compiler {
namespace {

using graph::ValueId;

// A longer life is judged by its first nodes, which keeps compile time linear.
constexpr int64_t kNodesWeighed = 12;

}  // namespace

Residency::Residency(const graph::Graph& graph, const isa::Hardware& hardware)
    : graph_(graph),
      estimator_(graph, hardware),
      storage_(graph.values.size()),
      producer_(graph.values.size()),
      last_reader_(graph.values.size()),
      ends_in_memory_(graph.values.size()) {
  std::iota(storage_.begin(), storage_.end(), 0);
  for (int64_t position = 0; position < std::ssize(graph.nodes); ++position) {
    const graph::Node& node = graph.nodes[position];
    if (node.in_load || may_be_view(node)) storage_[node.output] = storage_[node.inputs[0]];
    producer_[node.output] = position;
    for (const ValueId input : node.inputs) {
      if (input != graph::kNoValue) last_reader_[storage_[input]] = position;
    }
  }
  for (const graph::Terminal& output : graph.outputs)
    ends_in_memory_[storage_[output.value]] = true;
}

bool Residency::pays_to_keep(ValueId id, int64_t working_bytes) {
  const auto is_it = [&](ValueId other) { return storage_[other] == storage_[id]; };
  const int64_t first = producer_[id];
  const int64_t last = std::min(last_reader_[storage_[id]], first + kNodesWeighed);
  double kept_cycles = 0;
  double spilled_cycles = 0;
  for (int64_t position = first; position <= last; ++position) {
    const graph::Node& node = graph_.nodes[position];
    kept_cycles += estimator_.cycles(
        node, {[&](ValueId other) { return is_it(other) || is_kept(other); }, working_bytes});
    spilled_cycles +=
        estimator_.cycles(node, {[&](ValueId other) { return !is_it(other) && is_kept(other); },
                                 working_bytes + bytes(id)});
    for (const ValueId other : kept_) {
      if (last_reader_[other] == position) working_bytes += bytes(other);
    }
  }
  return kept_cycles <= spilled_cycles;
}

void Residency::note_kept(ValueId id) {
  std::erase_if(kept_, [&](ValueId other) {
    return other == storage_[id] || last_reader_[other] <= producer_[id];
  });
  kept_.push_back(storage_[id]);
}

int64_t Residency::bytes(ValueId id) const {
  return element_count(graph_.values[id].shape) * bytes_of(graph_.values[id].type);
}

bool Residency::is_kept(ValueId id) const { return std::ranges::count(kept_, storage_[id]) > 0; }

}  // namespace stridesim::compiler
