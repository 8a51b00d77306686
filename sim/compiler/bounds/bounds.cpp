#include "compiler/bounds/bounds.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "compiler/bounds/operations.hpp"
#include "compiler/steps/tensors.hpp"
#include "isa/cost/weights.hpp"
#include "lowering/stored_weights.hpp"

namespace stridesim::compiler {
namespace {

using graph::Conv;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// Bytes by value. Of several reads of one tensor the largest counts, since they may overlap.
using Bytes = std::map<ValueId, int64_t>;

void raise(Bytes& bytes, ValueId id, int64_t amount) { bytes[id] = std::max(bytes[id], amount); }

class TrafficCounter {
 public:
  TrafficCounter(const graph::Graph& graph, const std::vector<bool>& on_chip,
                 const isa::Hardware& hardware, isa::Program& program)
      : graph_(graph),
        on_chip_(on_chip),
        hardware_(hardware),
        program_(program),
        storage_(graph.values.size()),
        producer_(graph.values.size()),
        layer_of_source_(graph.sources.size(), -1),
        layer_reads_(program.layers.size()) {
    std::iota(storage_.begin(), storage_.end(), 0);
    int64_t layers = 0;
    for (const Node& node : graph.nodes) {
      producer_[node.output] = &node;
      if (may_be_view(node)) storage_[node.output] = storage_[node.inputs[0]];
      if (layer_of_source_[node.source] < 0) layer_of_source_[node.source] = layers++;
    }
    for (const graph::Terminal& output : graph.outputs)
      note_cache(producer_[storage_[output.value]]);
    for (const Node& node : graph.nodes) {
      if (std::holds_alternative<graph::Overwrite>(node.primitive)) note_cache(&node);
    }
  }

  void run() {
    for (const Node& node : graph_.nodes) {
      if (may_be_view(node) || node.serves_conv) continue;
      add_operations(graph_, producer_, node, hardware_, layer_of(node));
      note_reads(node);
    }
    add_reads();
    add_writes();
  }

 private:
  isa::Layer& layer_of(const Node& node) { return program_.layers[layer_of_source_[node.source]]; }
  const Shape& shape(ValueId id) const { return graph_.values[id].shape; }
  int64_t element_bytes(ValueId id) const { return bytes_of(graph_.values[id].type); }
  int64_t whole_bytes(ValueId id) const { return element_count(shape(id)) * element_bytes(id); }

  /// A cache is an output that keeps most of an input, which need not move.
  void note_cache(const Node* node) {
    if (node == nullptr) return;
    const ValueId old = node->inputs[0];
    if (std::holds_alternative<graph::Concat>(node->primitive) && producer_[old] == nullptr)
      untouched_[node->output] = whole_bytes(old);
    if (!std::holds_alternative<graph::Overwrite>(node->primitive)) return;
    untouched_[node->output] = whole_bytes(old) - whole_bytes(node->inputs[1]);
    note_cache(producer_[old]);
  }

  /// How many of so many bytes of a value must be new.
  int64_t new_bytes(ValueId id, int64_t bytes) const {
    const auto old = untouched_.find(id);
    return old == untouched_.end() ? bytes : std::max<int64_t>(bytes - old->second, 0);
  }

  void count(ValueId id, int64_t bytes, int64_t isa::Traffic::*direction, isa::Work& work) const {
    work.traffic.*direction += bytes;
    if (!on_chip_[id]) work.off_chip_bytes += bytes;
  }

  void note_reads(const Node& node) {
    for (const auto& [id, bytes] : reads_of(node)) {
      if (producer_[id] != nullptr && producer_[id]->source == node.source) continue;
      raise(layer_reads_[layer_of_source_[node.source]], id, bytes);
    }
  }

  /// The network as a whole reads only its inputs and constants.
  void add_reads() {
    Bytes given;
    for (std::size_t layer = 0; layer < layer_reads_.size(); ++layer) {
      for (const auto& [id, bytes] : layer_reads_[layer]) {
        count(id, bytes, &isa::Traffic::read_bytes, program_.layers[layer].work);
        const int64_t made = producer_[id] != nullptr ? new_bytes(id, whole_bytes(id)) : 0;
        // What an earlier layer has read could have stayed on chip.
        program_.layers[layer].work.compulsory.read_bytes +=
            std::max<int64_t>(bytes - made - given[id], 0);
        raise(given, id, bytes - made);
      }
    }
    for (const auto& [id, bytes] : given) program_.traffic.read_bytes += bytes;
  }

  /// A layer writes what it passes on, to another layer or out of the network.
  void add_writes() {
    Bytes passed_on = results();
    for (const auto& [id, bytes] : passed_on) {
      program_.traffic.write_bytes += bytes;
      layer_of(*producer_[id]).work.compulsory.write_bytes += bytes;
    }
    for (const Bytes& reads : layer_reads_) passed_on.insert(reads.begin(), reads.end());
    for (const auto& [id, bytes] : passed_on) {
      if (producer_[id] == nullptr) continue;
      count(id, new_bytes(id, whole_bytes(id)), &isa::Traffic::write_bytes,
            layer_of(*producer_[id]).work);
    }
  }

  /// The network's outputs that some node computes.
  Bytes results() const {
    Bytes bytes;
    for (const graph::Terminal& output : graph_.outputs) {
      const ValueId id = storage_[output.value];
      if (producer_[id] != nullptr) raise(bytes, id, new_bytes(id, whole_bytes(output.value)));
    }
    return bytes;
  }

  int64_t bytes_read(const Windowed& input) const {
    int64_t bytes = element_bytes(input.value);
    for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
      bytes *= positions_read(input.windows[axis], input.outputs[axis], shape(input.value)[axis]);
    }
    return bytes;
  }

  /// By storage. Windows and gathers read only part of their first operand.
  Bytes reads_of(const Node& node) const {
    Bytes reads;
    const auto read = [&](ValueId id, int64_t bytes) { raise(reads, storage_[id], bytes); };
    const ValueId first = node.inputs[0];
    if (std::holds_alternative<Conv>(node.primitive)) {
      const Windowed input = conv_input(graph_, producer_, node);
      read(input.value, bytes_read(input));
      for (const Conv::Input role : {Conv::kWeights, Conv::kBias, Conv::kResidual}) {
        if (node.inputs[role] != kNoValue) read(node.inputs[role], operand_bytes(node, role));
      }
    } else if (const auto* pool = std::get_if<graph::Pool>(&node.primitive)) {
      read(first, bytes_read({first, pool->windows, shape(node.output)}));
    } else if (const auto* slice = std::get_if<graph::StrideSlice>(&node.primitive)) {
      Windowed input{first, slice->windows, shape(node.output)};
      for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
        input.outputs[axis] /= input.windows[axis].kernel;
      }
      read(first, bytes_read(input));
    } else if (const auto* gather = std::get_if<graph::Gather>(&node.primitive)) {
      Shape taken = shape(first);
      taken[gather->axis] = std::ssize(std::set(gather->indices.begin(), gather->indices.end()));
      read(first, element_count(taken) * element_bytes(first));
    } else if (const auto* resample = std::get_if<graph::Resample>(&node.primitive)) {
      read(first, element_count(shape_read(*resample, shape(first))) * element_bytes(first));
    } else if (std::holds_alternative<graph::Lookup>(node.primitive)) {
      read(first, std::min(whole_bytes(first), whole_bytes(node.output)));
      read(node.inputs[1], whole_bytes(node.inputs[1]));
    } else {
      for (const ValueId id : std::span(node.inputs).subspan(untouched_.count(node.output)))
        read(id, whole_bytes(id));
    }
    return reads;
  }

  /// A constant bias or residual is held in the type that the output stage takes.
  int64_t operand_bytes(const Node& conv, Conv::Input role) const {
    const ValueId id = conv.inputs[role];
    if (!graph_.values[id].constant) return whole_bytes(id);
    if (role == Conv::kWeights) {
      const double compression = lowering::coding_of(graph_, conv, hardware_).compression;
      return isa::StoredAddresses(compression).stored_bytes(0, whole_bytes(id));
    }
    const bool as_sums = role == Conv::kBias && !is_float(graph_.values[conv.inputs[0]].type);
    return element_count(shape(id)) *
           (as_sums ? bytes_of(ElementType::int32) : element_bytes(conv.output));
  }

  const graph::Graph& graph_;
  const std::vector<bool>& on_chip_;
  const isa::Hardware& hardware_;
  isa::Program& program_;
  std::vector<ValueId> storage_;  ///< By value: the value whose bytes it is a view of.
  Producers producer_;
  std::vector<int64_t> layer_of_source_;
  Bytes untouched_;                 ///< Of each cache that is updated in place.
  std::vector<Bytes> layer_reads_;  ///< By layer: what it reads from outside itself.
};

}  // namespace

void add_bounds(const graph::Graph& graph, const std::vector<bool>& on_chip,
                const isa::Hardware& hardware, isa::Program& program) {
  TrafficCounter(graph, on_chip, hardware, program).run();
}

}  // namespace stridesim::compiler
