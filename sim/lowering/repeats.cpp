#include "lowering/repeats.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "lowering/folding.hpp"

namespace stridesim::lowering {
namespace {

using graph::Elementwise;
using graph::Node;
using graph::ValueId;

/// The nodes of one source node that repeat a tensor: the product with ones, and the Reshapes that
/// give the repeats axes of their own before it and merge those after it.
struct Repeat {
  const Node* product = nullptr;
  std::vector<const Node*> nodes;  ///< From last to first.

  ValueId original() const { return nodes.back()->inputs[0]; }
  ValueId result() const { return nodes.front()->output; }
};

/// Whether `fine` only cuts axes of `coarse` in parts, which a tensor of any layout allows.
bool only_splits(const Shape& coarse, const Shape& fine) {
  auto part = fine.begin();
  return std::ranges::all_of(coarse, [&](int64_t size) {
    int64_t covered = 1;
    while (covered < size) covered *= *part++;
    return covered == size;
  });
}

class RepeatFolder {
 public:
  explicit RepeatFolder(graph::Graph& graph)
      : graph_(graph),
        readers_(count_readers(graph)),
        nodes_(std::exchange(graph.nodes, {})),
        producers_(graph.values.size()),
        taken_by_(graph.values.size()) {}

  void run() {
    for (const Node& node : nodes_) {
      if (fold_into(node)) continue;
      graph_.nodes.push_back(node);
      producers_[node.output] = &node;
    }
    drop_taken_nodes();
  }

 private:
  /// The node that makes a value for one reader alone, if it is a `Kind`.
  template <class Kind>
  const Node* private_producer(ValueId id) const {
    const Node* node = readers_[id] == 1 ? producers_[id] : nullptr;
    return node != nullptr && std::holds_alternative<Kind>(node->primitive) ? node : nullptr;
  }

  bool keeps_elements(const Node& product) const {
    const auto& step = std::get<Elementwise>(product.primitive);
    return step.repeats && step.quantized.inputs[0] == step.quantized.output &&
           graph_.values[product.inputs[0]].type == graph_.values[product.output].type;
  }

  std::optional<Repeat> repeat_behind(ValueId id) const {
    const Node* merge = private_producer<graph::Reshape>(id);
    const Node* product = private_producer<Elementwise>(merge != nullptr ? merge->inputs[0] : id);
    if (product == nullptr || !keeps_elements(*product)) return std::nullopt;
    if (merge != nullptr && merge->source != product->source) return std::nullopt;
    if (!only_splits(graph_.values[id].shape, graph_.values[product->output].shape))
      return std::nullopt;
    Repeat repeat{product};
    for (const Node* node :
         {merge, product, private_producer<graph::Reshape>(product->inputs[0])}) {
      if (node != nullptr && node->source == product->source) repeat.nodes.push_back(node);
    }
    return repeat;
  }

  static bool requantizes(const Elementwise& step) {
    return step.function == Function::copy && step.quantized.inputs[0] && step.quantized.output;
  }

  /// Whether the reader's other inputs give it its shape, and can take the axes of the repeats.
  bool can_broadcast(const Node& reader, ValueId repeated) const {
    const Shape& shape = graph_.values[reader.output].shape;
    if (graph_.values[repeated].shape != shape) return false;
    if (requantizes(std::get<Elementwise>(reader.primitive))) return true;
    int64_t whole_inputs = 0;
    for (const ValueId id : reader.inputs) {
      if (graph_.values[id].shape == shape) {
        ++whole_inputs;
      } else if (element_count(graph_.values[id].shape) > 1) {
        return false;
      }
    }
    return whole_inputs > 1;
  }

  bool fold_into(const Node& reader) {
    if (!std::holds_alternative<Elementwise>(reader.primitive)) return false;
    for (const ValueId id : reader.inputs) {
      const std::optional<Repeat> repeat = repeat_behind(id);
      if (!repeat || !can_broadcast(reader, id)) continue;
      add_broadcasting(reader, *repeat);
      for (const Node* node : repeat->nodes) taken_by_[node->output] = reader.source;
      return true;
    }
    return false;
  }

  void add_broadcasting(const Node& reader, const Repeat& repeat) {
    const auto shaped_like = [&](ValueId id, ValueId model) {
      return graph_.add(graph::Reshape{graph_.values[model].shape}, {id}, reader.source);
    };
    const Node& product = *repeat.product;
    std::vector<ValueId> inputs = reader.inputs;
    for (ValueId& id : inputs) {
      if (id == repeat.result()) {
        id = shaped_like(repeat.original(), product.inputs[0]);
      } else if (element_count(graph_.values[id].shape) > 1) {
        id = shaped_like(id, product.output);
      }
    }
    Elementwise step = std::get<Elementwise>(reader.primitive);
    if (requantizes(step)) {
      step.function = Function::multiply;
      inputs.push_back(product.inputs[1]);
    }
    const graph::Value result = graph_.values[reader.output];
    const ValueId made = graph_.add(step, std::move(inputs), reader.source, result.type);
    graph_.nodes.push_back({graph::Reshape{result.shape}, {made}, reader.output, reader.source});
  }

  void drop_taken_nodes() {
    std::erase_if(graph_.nodes, [&](const Node& node) {
      return node.output < std::ssize(taken_by_) && taken_by_[node.output];
    });
    std::vector<bool> has_nodes(graph_.sources.size());
    for (const Node& node : graph_.nodes) has_nodes[node.source] = true;
    for (const Node& node : nodes_) {
      if (!has_nodes[node.source]) graph_.sources[node.source].folded_into = taken_by_[node.output];
    }
    settle_folded_sources(graph_);
  }

  graph::Graph& graph_;
  std::vector<int64_t> readers_;
  std::vector<Node> nodes_;                       ///< As they were before.
  std::vector<const Node*> producers_;            ///< By value, for the nodes that are unchanged.
  std::vector<std::optional<int64_t>> taken_by_;  ///< By value: the source that does its work now.
};

}  // namespace

void fold_repeats(graph::Graph& graph) { RepeatFolder(graph).run(); }

}  // namespace stridesim::lowering
