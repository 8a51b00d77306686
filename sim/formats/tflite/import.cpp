#include "formats/tflite/import.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/inputs.hpp"
#include "formats/tflite/builtins.hpp"
#include "formats/tflite/channels_first.hpp"

namespace stridesim::formats {
namespace tflite {
namespace {

class Importer {
 public:
  Importer(std::string bytes, graph::NetworkBuilder& builder)
      : bytes_(std::make_shared<const std::string>(std::move(bytes))),
        model_(*bytes_),
        builder_(builder) {}

  void run(const LoadOptions& options) {
    std::vector<DeclaredInput> inputs;
    for (const TensorEntry* tensor : model_.inputs()) inputs.push_back(declaration_of(*tensor));
    add_inputs(builder_, inputs, options);
    std::set<const TensorEntry*> computed(model_.inputs().begin(), model_.inputs().end());
    for (const OperatorEntry& entry : model_.operators())
      computed.insert(entry.outputs.begin(), entry.outputs.end());
    for (const TensorEntry& tensor : model_.tensors()) {
      if (!computed.contains(&tensor)) add_constant(tensor);
    }
    for (const OperatorEntry& entry : model_.operators()) add_call(entry);
    for (const TensorEntry* tensor : model_.outputs()) builder_.add_output(tensor->name);
  }

 private:
  /// A dynamic size goes by its input and its axis.
  static DeclaredInput declaration_of(const TensorEntry& tensor) {
    if (!tensor.lack.empty())
      throw Error(fmt::format("input '{}'", printable(tensor.name)), tensor.lack);
    std::vector<Dimension> dimensions(tensor.shape.begin(), tensor.shape.end());
    for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
      if (tensor.signature[axis] < 0) dimensions[axis] = fmt::format("{}:{}", tensor.name, axis);
    }
    return {tensor.name, tensor.type, dimensions};
  }

  void add_constant(const TensorEntry& tensor) {
    if (!tensor.lack.empty()) return builder_.add_unreadable(tensor.name, tensor.lack);
    // A variable is an operator's state, which starts at zero.
    if (tensor.data.empty() && !tensor.is_variable && std::ranges::count(tensor.shape, 0) == 0)
      return builder_.add_unreadable(tensor.name, "it has no elements");
    const auto read = [file = bytes_, data = tensor.data](int64_t first,
                                                          std::span<std::byte> target) {
      if (data.empty()) {
        std::ranges::fill(target, std::byte{0});
      } else {
        std::memcpy(target.data(), data.data() + first, target.size());
      }
    };
    builder_.add_constant(tensor.name, tensor.shape, tensor.type,
                          graph::Constant(tensor.type, tensor.shape, read));
  }

  void add_call(const OperatorEntry& entry) {
    graph::OperatorCall call{.op =
                                 entry.builtin ? builtin_name(*entry.builtin) : entry.custom_name};
    for (const TensorEntry* tensor : entry.inputs)
      call.inputs.push_back(tensor == nullptr ? "" : tensor->name);
    for (const TensorEntry* tensor : entry.outputs) call.outputs.push_back(tensor->name);
    if (!entry.builtin) return builder_.add_refused(call, "custom operators are not supported");
    const Build* build = find_builtin(call.op);
    if (build == nullptr) return builder_.add_refused(call, "this operator is not supported");
    builder_.add_call(call, [&](graph::Context& context) {
      context.set_output(0, (*build)(Call(context, entry, call.attributes)));
      call.attributes.clear();
      for (std::size_t i = 0; i < entry.inputs.size(); ++i) context.optional_input(i);
      check_types(context, entry);
      return context.outputs().at(0);
    });
  }

  /// Later operators go by the types that the file states.
  static void check_types(const graph::Context& context, const OperatorEntry& entry) {
    for (const auto& [position, id] : context.outputs()) {
      if (position >= entry.outputs.size() || context.type(id) == entry.outputs[position]->type)
        continue;
      throw Error("",
                  fmt::format("it gives {}, but its output is stated to be {}",
                              name_of(context.type(id)), name_of(entry.outputs[position]->type)));
    }
  }

  std::shared_ptr<const std::string> bytes_;
  Model model_;
  graph::NetworkBuilder& builder_;
};

}  // namespace
}  // namespace tflite

graph::Graph import_tflite(std::string bytes, const std::string& origin,
                           const LoadOptions& options) {
  graph::NetworkBuilder builder(origin, graph::kLatestOpset);
  within(origin, [&] { tflite::Importer(std::move(bytes), builder).run(options); });
  builder.cut_at(options.cut);
  graph::Graph graph = std::move(builder).finish();
  graph.has_row_major_inputs = true;
  tflite::keep_channels_first(graph);
  return graph;
}

}  // namespace stridesim::formats
