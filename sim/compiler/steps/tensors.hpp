#pragma once

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// Whether the node's result may be another view of its input's bytes.
bool may_be_view(const graph::Node& node);

/// Where each input of a Concat goes in its `result`. An empty one has no place.
std::vector<std::optional<View>> places_in(const View& result, const graph::Node& concat,
                                           const graph::Graph& graph);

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

  /// An output stage's table, if there is one.
  std::optional<View> table(const std::function<Tensor()>& entries, ElementType type);

  /// Room for packed weights, of which the untransformed network has `source_count`.
  View weights(int64_t count, int64_t source_count, ElementType type);

  /// A node's result. Every way to run its layer shares it. If a Concat takes it, it lies in that
  /// one's result where it can.
  View result(const graph::Node& node, const AxisOrder& order);

  /// The same elements under another shape, in a storage of their own.
  View result_as(const graph::Node& node, const Shape& shape, const AxisOrder& order);

  /// The result of an Overwrite, in memory. It is the old table itself, if that is an input of the
  /// network, or one that has grown, and nothing else reads it.
  View overwritten(const graph::Node& node);

  /// Whether the Reshapes and Transposes that follow a value would need no copy, were it laid out
  /// so.
  bool serves_views(graph::ValueId id, View view) const;

  bool has_one_reader(graph::ValueId id) const { return readers_[id] == 1; }
  bool is_only_reshaped(graph::ValueId id) const {
    return only_readers_[id] != nullptr &&
           std::holds_alternative<graph::Reshape>(only_readers_[id]->primitive);
  }

  /// Whether a Conv with spatial axes reads it, or something of its layout.
  bool is_image(graph::ValueId id) const { return is_image_[id]; }

  /// A tensor that is no value of the graph.
  View temporary(const Shape& shape, ElementType type, const AxisOrder& order);

  void assign(graph::ValueId id, View view) { outline_.views[id] = std::move(view); }

 private:
  /// An input of a Concat.
  struct Part {
    const graph::Node* concat = nullptr;
    std::size_t position = 0;
  };

  void lay_out_inputs();
  /// An input at the start of an output, as the past is in a key-value cache, lies there already.
  std::optional<View> place_in_cache(graph::ValueId id, const AxisOrder& order);
  std::optional<View> place_in_concat(const graph::Node& node, const AxisOrder& order);
  /// `alone` is how the value would lie in a storage of its own, in `order`.
  std::optional<View> place_of_part(graph::ValueId id, const View& alone, const AxisOrder& order);
  /// For a result that becomes the value `id` by a Reshape, as that of a Resize does.
  std::optional<View> place_of_reshaped_part(graph::ValueId id, const View& alone);
  View image(graph::ValueId id, const AxisOrder& order, bool in_source);
  View add_storage(const Shape& shape, ElementType type, const AxisOrder& order, bool in_source);

  const graph::Graph& graph_;
  const isa::Hardware& hardware_;
  Outline& outline_;
  std::vector<int64_t> readers_;
  std::vector<Part> parts_;                       ///< By value: the first that it is.
  std::vector<const graph::Node*> only_readers_;  ///< By value; null if it has several.
  std::map<const graph::Node*, std::vector<std::optional<View>>> places_;  ///< By Concat.
  std::set<const graph::Node*> caches_;  ///< Those of them that append to an input.
  std::vector<bool> is_output_;          ///< By value: it or a view of it.
  std::vector<bool> is_image_;
  std::vector<bool> channels_whole_;  ///< Whether a value may be channel-blocked.
};

}  // namespace stridesim::compiler
