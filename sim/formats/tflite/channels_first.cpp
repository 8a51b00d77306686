#include "formats/tflite/channels_first.hpp"

#include <utility>

#include "base/overloaded.hpp"

namespace stridesim::formats::tflite {
namespace {

using graph::Node;
using graph::ValueId;

constexpr std::array<int64_t, 4> kToFirst{0, 3, 1, 2};
constexpr std::array<int64_t, 4> kToLast{0, 2, 3, 1};

bool transposes(const Node& node, const std::array<int64_t, 4>& order) {
  const auto* transpose = std::get_if<graph::Transpose>(&node.primitive);
  return transpose != nullptr && std::ranges::equal(transpose->order, order);
}

graph::Transpose transposing(const std::array<int64_t, 4>& order) {
  return {{order.begin(), order.end()}};
}

/// The same step on NCHW operands, if there is one.
std::optional<graph::Primitive> restated(graph::Primitive primitive) {
  const auto rotate = [](auto&... lists) {
    (std::rotate(lists.begin() + 1, lists.end() - 1, lists.end()), ...);
    return true;
  };
  const auto move = [](int64_t& axis) {
    axis = kToLast.at(axis);
    return true;
  };
  const bool exists = std::visit(
      Overloaded{[](graph::Elementwise&) { return true; },
                 [&](graph::Pool& pool) { return rotate(pool.windows); },
                 [&](graph::Pad& pad) { return rotate(pad.before, pad.after); },
                 [&](graph::Slice& slice) { return rotate(slice.first, slice.step, slice.count); },
                 [&](graph::Concat& concat) { return move(concat.axis); },
                 [&](graph::Gather& gather) { return move(gather.axis); },
                 [&](graph::Sort& sort) { return move(sort.axis); }, [](auto&) { return false; }},
      primitive);
  return exists ? std::optional(std::move(primitive)) : std::nullopt;
}

class Restater {
 public:
  explicit Restater(graph::Graph& graph) : graph_(graph) {}

  void run() {
    for (Node& node : std::exchange(graph_.nodes, {})) add(std::move(node));
    for (graph::Terminal& output : graph_.outputs) output.value = current(output.value);
    drop_unread_transposes();
    graph::verify(graph_);
  }

 private:
  ValueId current(ValueId id) const { return replaced_.contains(id) ? replaced_.at(id) : id; }

  void add(Node node) {
    for (ValueId& id : node.inputs) id = current(id);
    if (transposes(node, kToFirst)) {
      replaced_[node.output] = twin_of(node.inputs[0], node.source);
      return;
    }
    const bool has_twin =
        std::ranges::any_of(node.inputs, [&](ValueId id) { return twins_.contains(id); });
    if (has_twin && graph_.values[node.output].shape.size() == 4) restate(node);
    if (transposes(node, kToLast)) twins_[node.output] = node.inputs[0];
    graph_.nodes.push_back(std::move(node));
  }

  /// Adds the step in NCHW, and leaves the node to transpose its result.
  void restate(Node& node) {
    const std::optional<graph::Primitive> step = restated(node.primitive);
    if (!step) return;
    for (ValueId& id : node.inputs) {
      const Shape& shape = graph_.values[id].shape;
      if (shape.size() == 4 || element_count(shape) != 1) id = twin_of(id, node.source);
    }
    node.inputs = {add_like(node.output, *step, node.inputs, node.source)};
    node.primitive = transposing(kToLast);
  }

  ValueId twin_of(ValueId id, int64_t source) {
    if (twins_.contains(id)) return twins_.at(id);
    Shape shape = graph_.values[id].shape;
    const bool is_image = shape.size() == 4;
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    const ValueId image = is_image ? id : add_like(id, graph::Reshape{shape}, {id}, source);
    const ValueId twin = add_like(id, transposing(kToFirst), {image}, source);
    if (is_image && !graph_.values[id].constant) twins_[id] = twin;
    return twin;
  }

  ValueId add_like(ValueId model, graph::Primitive primitive, std::vector<ValueId> operands,
                   int64_t source) {
    const ValueId id =
        graph_.add(std::move(primitive), std::move(operands), source, graph_.values[model].type);
    graph_.values[id].internal = graph_.values[model].internal;
    return id;
  }

  // Their names pass to their twins.
  void drop_unread_transposes() {
    const std::vector<int64_t> readers = count_readers(graph_);
    std::vector<bool> is_dropped(graph_.values.size());
    std::erase_if(graph_.nodes, [&](const Node& node) {
      is_dropped[node.output] = readers[node.output] == 0 && transposes(node, kToLast);
      return static_cast<bool>(is_dropped[node.output]);
    });
    auto names = std::make_shared<std::vector<graph::NamedValue>>(*graph_.names);
    for (graph::NamedValue& named : *names) {
      named.value = current(named.value);
      named.is_channels_last = is_dropped[named.value];
      if (named.is_channels_last) named.value = twins_.at(named.value);
    }
    graph_.names = std::move(names);
  }

  graph::Graph& graph_;
  std::map<ValueId, ValueId> twins_;     ///< The NCHW form of an NHWC value.
  std::map<ValueId, ValueId> replaced_;  ///< The results of the Transposes that cancelled.
};

}  // namespace

void keep_channels_first(graph::Graph& graph) { Restater(graph).run(); }

}  // namespace stridesim::formats::tflite
