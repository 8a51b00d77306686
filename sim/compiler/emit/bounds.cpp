#include "compiler/emit/bounds.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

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

/// A tensor under windows, with a window and a count of them for every axis.
struct Windowed {
  ValueId value = kNoValue;
  std::vector<Window> windows;
  Shape outputs;
};

Shape strides_of(const std::vector<Window>& windows) {
  Shape strides(windows.size());
  std::ranges::transform(windows, strides.begin(), &Window::stride);
  return strides;
}

/// The part of a Resample's input that lies under some tap.
Shape shape_read(const graph::Resample& resample, Shape input) {
  for (const auto& filter : resample.filters) {
    std::vector<bool> is_read(filter->length);
    for (int64_t output = 0; output < filter->outputs(); ++output) {
      for (int64_t tap = 0; tap < filter->taps; ++tap)
        is_read[filter->position(output, tap)] = true;
    }
    input[filter->axis] = std::ranges::count(is_read, true);
  }
  return input;
}

class Survey {
 public:
  Survey(const graph::Graph& graph, const std::vector<bool>& on_chip, const isa::Hardware& hardware,
         isa::Program& program)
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
      add_operations(node, layer_of(node));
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

  /// Steps `input` back to the operand of the inserted `Step` that made it, if there is one.
  template <class Step>
  const Step* undo(ValueId& input) const {
    const Node* node = producer_[input];
    if (node == nullptr || !node->serves_conv) return nullptr;
    const Step* step = std::get_if<Step>(&node->primitive);
    if (step != nullptr) input = node->inputs[0];
    return step;
  }

  /// A Conv's windows as they lie in the tensor before any inserted step.
  Windowed conv_input(const Node& node, const Conv& conv) const {
    Windowed input{node.inputs[Conv::kInput], conv.windows, shape(node.output)};
    input.windows.insert(input.windows.begin(), graph::kLeadingAxes, Window{});
    input.outputs[1] = shape(input.value)[1];
    for (std::size_t axis = 0; axis < conv.keep_every.size(); ++axis) {
      int64_t& outputs = input.outputs[graph::kLeadingAxes + axis];
      outputs = (outputs - 1) * conv.keep_every[axis] + 1;
    }
    const auto* slice = undo<graph::StrideSlice>(input.value);
    const auto* pad = undo<graph::Pad>(input.value);
    for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
      Window& window = input.windows[axis];
      if (slice != nullptr && slice->windows[axis] != Window{}) window = slice->windows[axis];
      if (pad == nullptr) continue;
      window.pad_before += pad->before[axis];
      window.pad_after += pad->after[axis];
    }
    return input;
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
    if (const auto* conv = std::get_if<Conv>(&node.primitive)) {
      const Windowed input = conv_input(node, *conv);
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

  void add_operations(const Node& node, isa::Layer& layer) const {
    const int64_t outputs = element_count(shape(node.output));
    if (const auto* conv = std::get_if<Conv>(&node.primitive)) {
      layer.work.products.push_back(product_of(node, *conv));
      if (!layer.lowering.empty() && !layer.rewrite) layer.rewrite = rewrite_of(node, *conv);
    } else if (const auto* pool = std::get_if<graph::Pool>(&node.primitive)) {
      layer.work.vector_elements +=
          saturating_mul(outputs, element_count(kernel_of(pool->windows)));
    } else if (const auto* sort = std::get_if<graph::Sort>(&node.primitive)) {
      // Every element of a row but one must lose a comparison.
      const Shape& input = shape(node.inputs[0]);
      layer.work.vector_elements += element_count(input) - outputs / sort->ranking.keep;
    } else if (const auto* resample = std::get_if<graph::Resample>(&node.primitive)) {
      if (!resample->interpolates()) return;  // The DMA can pick pixels too.
      Shape made = shape_read(*resample, shape(node.inputs[0]));
      for (const auto& filter : resample->filters) {
        made[filter->axis] = filter->outputs();
        layer.work.vector_elements += saturating_mul(element_count(made), filter->taps);
      }
    } else if (std::holds_alternative<graph::Elementwise>(node.primitive)) {
      layer.work.vector_elements += outputs;
    }
  }

  isa::Product product_of(const Node& node, const Conv& conv) const {
    Shape pixels = conv_input(node, conv).outputs;
    pixels[1] = 1;
    // Dilated taps come together only in a sliced tile, and only a stride can get a tile sliced.
    const Window width = conv.windows.empty() ? Window{} : conv.windows.back();
    const int64_t row_taps = width.dilation == 1 || width.stride > 1 ? width.kernel : 1;
    const Shape& weights = shape(node.inputs[Conv::kWeights]);
    return {.pixels = element_count(pixels),
            .groups = conv.groups,
            .channels = weights[1],
            .filters = weights[0] / conv.groups,
            .tap_rows = element_count(kernel_of(conv.windows)) / row_taps,
            .row_taps = row_taps,
            .type = graph_.values[node.inputs[Conv::kInput]].type,
            .sparsity = lowering::sparsity_of(graph_, node, hardware_)};
  }

  isa::Rewrite rewrite_of(const Node& node, const Conv& conv) const {
    const Windowed input = conv_input(node, conv);
    const std::vector<Window>& before = graph_.sources[node.source].windows;
    isa::Rewrite rewrite{.input = shape(input.value),
                         .kernel_before = kernel_of(before),
                         .stride_before = strides_of(before),
                         .kernel_after = kernel_of(conv.engine_windows()),
                         .stride_after = strides_of(conv.engine_windows())};
    for (std::size_t axis = 0; axis < input.windows.size(); ++axis) {
      rewrite.padded.push_back(input.windows[axis].padded(rewrite.input[axis]));
    }
    const ValueId operand = node.inputs[Conv::kInput];
    rewrite.sliced = operand == input.value ? rewrite.padded : shape(operand);
    // Where the layer before makes only the pixels that are read, it has done the slicing.
    const Shape& whole = graph_.sources[node.source].input;
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      if (whole[axis] > rewrite.padded[axis])
        rewrite.input[axis] = rewrite.padded[axis] = whole[axis];
    }
    return rewrite;
  }

  const graph::Graph& graph_;
  const std::vector<bool>& on_chip_;
  const isa::Hardware& hardware_;
  isa::Program& program_;
  std::vector<ValueId> storage_;       ///< By value: the value whose bytes it is a view of.
  std::vector<const Node*> producer_;  ///< By value; null for an input or a constant.
  std::vector<int64_t> layer_of_source_;
  Bytes untouched_;                 ///< Of each cache that is updated in place.
  std::vector<Bytes> layer_reads_;  ///< By layer: what it reads from outside itself.
};

}  // namespace

void add_bounds(const graph::Graph& graph, const std::vector<bool>& on_chip,
                const isa::Hardware& hardware, isa::Program& program) {
  Survey(graph, on_chip, hardware, program).run();
}

int64_t positions_read(const Window& window, int64_t outputs, int64_t length) {
  if (window.dilation == 1 && !window.has_large_stride()) {
    return std::clamp<int64_t>(window.span(outputs) - window.pad_before, 0, length);
  }
  // Tap t of window o + shift lies on tap t + period of window o, and no other taps meet. Each
  // position is counted at the last tap that reads it.
  const int64_t common = std::gcd(window.stride, window.dilation);
  const int64_t period = window.stride / common;
  const int64_t shift = window.dilation / common;
  int64_t positions = 0;
  for (int64_t tap = 0; tap < window.kernel; ++tap) {
    const int64_t windows = tap + period < window.kernel ? std::min(outputs, shift) : outputs;
    const int64_t start = tap * window.dilation - window.pad_before;
    const int64_t first = std::max<int64_t>(ceil_div(-start, window.stride), 0);
    const int64_t end = std::min(ceil_div(length - start, window.stride), windows);
    positions += std::max<int64_t>(end - first, 0);
  }
  return positions;
}

}  // namespace stridesim::compiler
