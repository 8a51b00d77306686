#include "formats/yaml/layer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "formats/yaml/attributes.hpp"
#include "formats/yaml/quantize.hpp"
#include "graph/operators/table.hpp"
#include "graph/pruning.hpp"

namespace stridesim::formats {
namespace {

using graph::OperatorCall;

enum class Activation { none, relu, relu6, silu };
constexpr auto names_of(Activation /*tag*/) { return spelled("none", "relu", "relu6", "silu"); }

constexpr std::string_view kNBitProduct = "com.microsoft.MatMulNBits";
constexpr std::string_view kCachedAttention = "com.microsoft.GroupQueryAttention";

bool is_conv(std::string_view op) { return op == "Conv" || op == "ConvTranspose"; }
bool is_pool(std::string_view op) { return op == "MaxPool" || op == "AveragePool"; }

Keys keys_of(std::string_view op) {
  Keys keys(kPlacementKeys.begin(), kPlacementKeys.end());
  keys.insert(keys.end(), {"op", "batch_norm", "activation", "quantize"});
  if (is_conv(op) || is_pool(op)) keys.insert(keys.end(), kWindowKeys.begin(), kWindowKeys.end());
  if (op == "Conv" || op == "Gemm") keys.emplace_back("sparsity");
  if (is_conv(op)) {
    keys.insert(keys.end(), {"filters", "groups", "bias", "quantize_weights"});
  } else if (op == "Gemm") {
    keys.insert(keys.end(), {"features", "bias", "quantize_weights"});
  } else if (op == kNBitProduct) {
    keys.insert(keys.end(), {"features", "bits", "block_size"});
  } else if (op == kCachedAttention) {
    keys.emplace_back("attributes");
  } else {
    keys.insert(keys.end(), {"attributes", "constants"});
  }
  return keys;
}

/// Positions × pairs of features.
Tensor rotary_table(const Shape& shape, bool is_sine) {
  constexpr double kBase = 10000;
  std::vector<double> table;
  for (int64_t position = 0; position < shape[0]; ++position) {
    for (int64_t pair = 0; pair < shape[1]; ++pair) {
      const double angle =
          static_cast<double>(position) /
          std::pow(kBase, static_cast<double>(pair) / static_cast<double>(shape[1]));
      table.push_back(is_sine ? std::sin(angle) : std::cos(angle));
    }
  }
  return Tensor::from_reals(ElementType::fp32, shape, table);
}

/// Writes one layer as a chain of calls, each named for its output.
class LayerWriter {
 public:
  LayerWriter(graph::NetworkBuilder& builder, const Field& layer, std::uint64_t seed)
      : builder_(builder), layer_(layer), seed_(seed) {}

  LayerResults write(const std::string& name, const std::vector<std::string>& inputs) {
    const std::string op = layer_.at("op").text();
    check_keys(op);
    if (const auto field = layer_.find("activation")) {
      activation_ = field->parsed(parse_name<Activation>);
    }
    if ((is_conv(op) || op == "Gemm" || op == kNBitProduct) && inputs.size() != 1) {
      throw layer_.refusal(fmt::format("a {} takes one input; its weights are generated", op));
    }
    add(name, op, inputs, completion_of(op));
    if (layer_.flag_or("batch_norm", false)) {
      add(name + ".bn", "BatchNormalization", {output()}, &LayerWriter::batch_norm);
    }
    if (activation_ == Activation::relu) add(name + ".relu", "Relu", {output()}, nullptr);
    if (activation_ == Activation::relu6) {
      add(name + ".relu6", "Clip", {output()}, &LayerWriter::relu6);
    }
    if (activation_ == Activation::silu) {
      const std::string x = output();
      add(name + ".sigmoid", "Sigmoid", {x}, nullptr);
      add(name + ".silu", "Mul", {x, output()}, nullptr);
    }
    const std::optional<Field> quantize = layer_.find("quantize");
    return {quantize ? add_quantized_result(builder_, *quantize, output()) : output(), caches_};
  }

 private:
  /// Gives the current call its attributes and constant inputs.
  using Complete = void (LayerWriter::*)();

  static Complete completion_of(std::string_view op) {
    if (is_conv(op)) return &LayerWriter::conv;
    if (op == kNBitProduct) return &LayerWriter::n_bit_product;
    if (op == kCachedAttention) return &LayerWriter::cached_attention;
    return op == "Gemm" ? &LayerWriter::gemm : &LayerWriter::other;
  }

  /// The operator decides the keys, so a misspelt one comes before the keys that it makes unknown.
  void check_keys(const std::string& op) const {
    try {
      layer_.allow_only(keys_of(op));
    } catch (const Error&) {
      layer_.at("op").parsed([](const std::string& name) {
        return within(name, [&] { return graph::find_operator(name); });
      });
      throw;
    }
  }

  std::string output() const { return call_.name; }

  void add(const std::string& name, const std::string& op, const std::vector<std::string>& inputs,
           Complete complete) {
    call_ = {.name = name, .op = op, .inputs = inputs, .outputs = {name}};
    // An input is missing when its own node was refused, which the builder reports.
    if (const graph::Value* input = builder_.find(inputs.front())) {
      shape_ = input->shape;
      type_ = input->type;
      if (complete != nullptr) (this->*complete)();
    }
    builder_.add_call(call_);
  }

  void conv() {
    call_.attributes = window_attributes(layer_, std::ssize(shape_) - 2);
    const int64_t groups = layer_.integer_or("groups", 1, 1);
    const int64_t filters = layer_.at("filters").integer(1);
    if (shape_[1] % groups != 0 || filters % groups != 0) {
      throw layer_.refusal(fmt::format("{} groups must divide the {} channels and the {} filters",
                                       groups, shape_[1], filters));
    }
    call_.attributes.emplace("group", groups);
    Shape weights = std::get<Shape>(call_.attributes.at("kernel_shape"));
    int64_t fan_in = saturating_mul(element_count(weights), shape_[1] / groups);
    if (call_.op == "Conv") {
      weights.insert(weights.begin(), {filters, shape_[1] / groups});
    } else {
      weights.insert(weights.begin(), {shape_[1], filters / groups});
      if (const auto strides = call_.attributes.find("strides"); strides != call_.attributes.end())
        fan_in = ceil_div(fan_in, element_count(std::get<Shape>(strides->second)));
    }
    add_weights_and_bias(weights, fan_in, filters);
  }

  void gemm() {
    if (shape_.size() != 2) {
      throw layer_.refusal(
          fmt::format("a Gemm takes a matrix, not {}; put a Flatten before it", describe(shape_)));
    }
    call_.attributes.emplace("transB", int64_t{1});
    const int64_t features = layer_.at("features").integer(1);
    add_weights_and_bias({features, shape_[1]}, shape_[1], features);
  }

  /// Random bytes are numbers that are uniform around the zero point.
  void n_bit_product() {
    const int64_t depth = shape_.empty() ? 1 : shape_.back();
    const int64_t features = layer_.at("features").integer(1);
    const int64_t bits = layer_.integer_or("bits", 1, 4);
    const int64_t block = layer_.integer_or("block_size", 1, 32);
    call_.attributes = {{"K", depth}, {"N", features}, {"bits", bits}, {"block_size", block}};
    const int64_t blocks = ceil_div(depth, block);
    const Shape bytes{features,
                      ceil_div(std::min(saturating_mul(blocks * block, bits), kLargest - 8), 8)};
    add_generated("weight", bytes, ElementType::uint8,
                  [bytes, seed = seed_](const std::string& name) {
                    return Tensor::random(ElementType::uint8, bytes, 0, 256, seed, name);
                  });
    const double step = weight_bound(depth) / std::exp2(static_cast<double>(bits - 1));
    add_random("scale", {features, blocks}, 0.75 * step, 1.25 * step);
  }

  /// The new tokens follow a full cache. Their angles are those of Su et al. (2021).
  void cached_attention() {
    const graph::Value* past = call_.inputs.size() == 5 ? builder_.find(call_.inputs[3]) : nullptr;
    if (past == nullptr || past->shape.size() != 4 || shape_.size() != 3) {
      throw layer_.refusal(
          "it takes queries, keys and values of 3 axes, and past keys and values of 4");
    }
    const Shape angles{past->shape[2] + shape_[1], past->shape[3] / 2};
    const auto total = static_cast<double>(angles[0]);
    other();
    add_generated(
        "last", {shape_[0]}, ElementType::int32, [total, batch = shape_[0]](const std::string&) {
          return Tensor::from_reals(ElementType::int32, {batch}, std::vector(batch, total - 1));
        });
    add_constant(Tensor::from_reals(ElementType::int32, {}, {total}));
    for (const bool is_sine : {false, true}) {
      add_generated(is_sine ? "sin" : "cos", angles, type_, [angles, is_sine](const std::string&) {
        return rotary_table(angles, is_sine);
      });
    }
    caches_ = {call_.name + ".key", call_.name + ".value"};
    call_.outputs.insert(call_.outputs.end(), caches_.begin(), caches_.end());
  }

  void other() {
    if (is_pool(call_.op)) call_.attributes = window_attributes(layer_, std::ssize(shape_) - 2);
    if (const auto attributes = layer_.find("attributes")) {
      for (const auto& [key, field] : attributes->entries()) {
        if (!call_.attributes.emplace(key, literal(field)).second) {
          throw field.refusal("the layer's own keys already set it");
        }
      }
    }
    if (const auto constants = layer_.find("constants")) {
      for (const Field& field : constants->items()) add_constant(tensor_of(field));
    }
  }

  /// Scales under 1 keep a deep stack of residual sums from outgrowing fp16.
  void batch_norm() {
    if (shape_.size() < 2) throw layer_.refusal("batch_norm needs a channel axis");
    const Shape channels{shape_[1]};
    add_random("scale", channels, 0.5, 1);
    add_random("shift", channels, -0.1, 0.1);
    add_random("mean", channels, -0.1, 0.1);
    add_random("variance", channels, 0.75, 1.25);
  }

  void relu6() {
    for (const double bound : {0.0, 6.0}) add_constant(Tensor::from_reals(type_, {}, {bound}));
  }

  /// He et al. (2015): a variance of 1 / fan-in keeps the signal's power, and a rectifier halves
  /// it.
  double weight_bound(int64_t fan_in) const {
    const double variance = (activation_ == Activation::none ? 1 : 2) / static_cast<double>(fan_in);
    return std::sqrt(3 * variance);
  }

  void add_weights_and_bias(const Shape& weights, int64_t fan_in, int64_t outputs) {
    const double bound = weight_bound(fan_in);
    if (const auto sparsity = layer_.find("sparsity"))
      call_.sparsity = sparsity->parsed(parse_sparsity);
    add_random("weight", weights, -bound, bound, call_.sparsity);
    if (const auto quantize = layer_.find("quantize_weights")) {
      call_.inputs.back() = add_quantized_weights(builder_, *quantize, call_.inputs.back(), bound);
    }
    if (layer_.flag_or("bias", !layer_.flag_or("batch_norm", false))) {
      add_random("bias", {outputs}, -0.1, 0.1);
    }
  }

  void add_random(std::string_view role, const Shape& shape, double low, double high,
                  Sparsity sparsity = {}) {
    add_generated(role, shape, type_, [=, type = type_, seed = seed_](const std::string& name) {
      return graph::pruned(Tensor::random(type, shape, low, high, seed, name), sparsity);
    });
  }

  /// A constant input that `make` gives, from its name, when it is first read.
  void add_generated(std::string_view role, const Shape& shape, ElementType type,
                     const std::function<Tensor(const std::string&)>& make) {
    const std::string name = fmt::format("{}:{}", call_.name, role);
    builder_.add_constant(name, shape, type, graph::Constant([=] { return make(name); }));
    call_.inputs.push_back(name);
  }

  void add_constant(const Tensor& tensor) {
    const std::string name = fmt::format("{}:{}", call_.name, call_.inputs.size());
    builder_.add_constant(name, tensor.shape(), tensor.type(), graph::Constant(tensor));
    call_.inputs.push_back(name);
  }

  /// A list of whole numbers is a shape or axes. Other numbers have the input's type.
  Tensor tensor_of(const Field& field) const {
    if (!field.node().IsSequence())
      return Tensor::from_reals(type_, {}, {field.parsed(parse_real)});
    const graph::Attribute list = literal(field);
    if (const auto* whole = std::get_if<Shape>(&list)) {
      return Tensor::from_integers({std::ssize(*whole)}, *whole);
    }
    const auto& reals = std::get<std::vector<double>>(list);
    return Tensor::from_reals(type_, {std::ssize(reals)}, reals);
  }

  graph::NetworkBuilder& builder_;
  const Field& layer_;
  std::uint64_t seed_;
  Activation activation_ = Activation::none;

  std::vector<std::string> caches_;

  OperatorCall call_;
  Shape shape_;  ///< Of the current call's first input.
  ElementType type_ = ElementType::fp32;
};

}  // namespace

LayerResults add_layer(graph::NetworkBuilder& builder, const Field& layer, const std::string& name,
                       const std::vector<std::string>& inputs, std::uint64_t seed) {
  return LayerWriter(builder, layer, seed).write(name, inputs);
}

}  // namespace stridesim::formats
