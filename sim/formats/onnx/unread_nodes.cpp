#include "formats/onnx/unread_nodes.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "formats/onnx/convs.hpp"
#include "formats/onnx/functions.hpp"
#include "formats/onnx/walk.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::formats {
namespace {

/// The standard operators that are neither simulated nor convolutions. Vendors put operators of
/// their own in the standard domain too, so the domain does not tell.
constexpr auto kOtherStandardOperators = spelled(
    "AffineGrid", "Bernoulli", "BitCast", "BlackmanWindow", "CenterCropPad", "Col2Im", "Compress",
    "ConcatFromSequence", "DFT", "Det", "GlobalLpPool", "HammingWindow", "HannWindow", "If",
    "ImageDecoder", "Loop", "LpPool", "MaxRoiPool", "MaxUnpool", "MeanVarianceNormalization",
    "MelWeightMatrix", "Multinomial", "NegativeLogLikelihoodLoss", "NonMaxSuppression", "NonZero",
    "Optional", "OptionalGetElement", "OptionalHasElement", "RandomNormal", "RandomNormalLike",
    "RandomUniform", "RandomUniformLike", "RegexFullMatch", "ReverseSequence", "RoiAlign", "Scan",
    "Scatter", "ScatterElements", "SequenceAt", "SequenceConstruct", "SequenceEmpty",
    "SequenceErase", "SequenceInsert", "SequenceLength", "SequenceMap", "SoftmaxCrossEntropyLoss",
    "SplitToSequence", "StringConcat", "StringNormalizer", "StringSplit", "TfIdfVectorizer",
    "Unique");

bool is_understood(std::string_view op) {
  return conv_operands(op) || std::ranges::count(kOtherStandardOperators, op) > 0 ||
         std::ranges::binary_search(graph::all_operators(), op, {}, &graph::Operator::name);
}

/// The numbers of the attribute whose name starts so, as both `stride` and `strides` do.
Shape stated_sizes(const onnx::NodeProto& node, std::string_view prefix) {
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!attribute.name().starts_with(prefix)) continue;
    return attribute.has_i() ? Shape{attribute.i()}
                             : Shape(attribute.ints().begin(), attribute.ints().end());
  }
  return {};
}

/// The strides of these mean something else.
bool is_pool_or_transposed(const onnx::NodeProto& node) {
  return std::ranges::any_of(spelled("Pool", "pool", "Transpose"), [&](std::string_view word) {
    return node.op_type().find(word) != std::string::npos;
  });
}

Window largest_stated(const onnx::NodeProto& node) {
  const auto largest = [&](std::string_view prefix) {
    const Shape sizes = stated_sizes(node, prefix);
    return sizes.empty() ? 1 : std::ranges::max(sizes);
  };
  return {largest("kernel"), largest("stride"), largest("dilation")};
}

bool states_large_stride(const onnx::NodeProto& node) {
  const Shape strides = stated_sizes(node, "stride");
  Shape kernel = stated_sizes(node, "kernel");
  if (kernel.size() != strides.size()) kernel.assign(strides.size(), 1);
  return !std::ranges::equal(strides, kernel, std::less_equal<>());
}

}  // namespace

std::vector<UnreadNode> find_unread_nodes(const onnx::ModelProto& model,
                                          const WindowLimits& limits) {
  const LocalFunctions functions(model);
  std::vector<UnreadNode> unread;
  for_each_part<onnx::NodeProto>(model, [&](const onnx::NodeProto& node) {
    const graph::OperatorCall call = bare_call_of(node);
    const bool may_break_limits = call.op == "ConvTranspose" && limits != WindowLimits{};
    if ((is_understood(call.op) && !may_break_limits) || functions.called_by(node) != nullptr)
      return;
    unread.push_back(
        is_pool_or_transposed(node)
            ? UnreadNode{call.name, call.op}
            : UnreadNode{call.name, call.op, states_large_stride(node), largest_stated(node)});
  });
  return unread;
}

}  // namespace stridesim::formats
