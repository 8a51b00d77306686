#include "graph/rounding.hpp"

#include <Eigen/Core>

#include "graph/evaluator.hpp"
#include "graph/quantization.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph {
namespace {

using Singles = reference::Array<float>;
using Row = Eigen::Map<Eigen::ArrayXf>;
using ConstRow = Eigen::Map<const Eigen::ArrayXf>;

constexpr ElementType kSingle = ElementType::fp32;
constexpr float kSingleRoundoff = 0x1p-24F;

ConstRow elements_of(const Singles& array) { return {array.data(), array.tensor().count()}; }
Row elements_of(Singles& array) { return {array.data(), array.tensor().count()}; }

Tensor applied(Function function, const std::vector<const Tensor*>& operands) {
  return evaluate(Elementwise{function}, operands, kSingle);
}

/// factor · |x| + offset, plus `more` if there is that.
Tensor scaled_size(const Tensor& x, float factor, float offset,
                   const std::optional<Tensor>& more = {}) {
  const Singles values(x);
  Singles result(x.shape());
  elements_of(result) = factor * elements_of(values).abs() + offset;
  if (more) {
    const Singles added(*more);
    elements_of(result) += elements_of(added);
  }
  return result.tensor();
}

/// The Euclidean norm of each window: batch × groups × the result's pixels.
Tensor window_norms(const Conv& conv, const Tensor& input) {
  const Singles x(input);
  Shape shape = input.shape();
  const int64_t channels = shape[1] / conv.groups;
  shape[1] = conv.groups;
  const int64_t plane = element_count({shape.begin() + kLeadingAxes, shape.end()});
  Singles energy(shape);
  for (int64_t group = 0; group < shape[0] * shape[1]; ++group) {
    const Eigen::Map<const Eigen::ArrayXXf> planes(x.data() + group * channels * plane, plane,
                                                   channels);
    Row sums(energy.data() + group * plane, plane);
    sums.setZero();
    for (int64_t channel = 0; channel < channels; ++channel) sums += planes.col(channel).square();
  }
  Pool windows{Reduction::sum, std::vector<Window>(kLeadingAxes)};
  windows.windows.insert(windows.windows.end(), conv.windows.begin(), conv.windows.end());
  const Tensor sums = evaluate(windows, {&energy.tensor()}, kSingle);
  return applied(Function::sqrt, {&sums});
}

// The terms' sizes sum to at most ‖w‖ ‖x‖, by Cauchy and Schwarz. The errors of n additions grow
// as √n times that (Higham and Mary, 2019), or as n times the result where they all lean one way.
ErrorBound conv_bound(const Conv& conv, const std::vector<const Tensor*>& operands,
                      const Tensor& result, const Roundings& roundings) {
  const Singles weights(*operands[Conv::kWeights]);
  const Tensor& input = *operands[Conv::kInput];
  const Singles norms(window_norms(
      conv, conv.spread.empty() ? input : reference::spread_out(input, conv.spread, 0)));
  const Singles y(result);
  const int64_t filters = result.shape()[1];
  const int64_t pixels = result.count() / (result.shape()[0] * filters);
  const int64_t depth = weights.tensor().count() / filters;
  const auto terms = static_cast<float>(depth);
  const float of_terms = 2 * (std::sqrt(terms) + 1) * kSingleRoundoff +
                         (roundings.weights ? roundoff(*roundings.weights) : 0);
  const float of_result = terms * kSingleRoundoff / 2 + 2 * roundoff(roundings.result);
  const Tensor* bias = operands[Conv::kBias];
  const std::vector<float> biases = bias == nullptr ? std::vector<float>(filters) : bias->floats();

  Singles bound(result.shape());
  for (int64_t filter = 0; filter < filters; ++filter) {
    const float norm = ConstRow(weights.data() + filter * depth, depth).matrix().norm();
    for (int64_t image = 0; image < result.shape()[0]; ++image) {
      const int64_t group = image * conv.groups + filter / (filters / conv.groups);
      const int64_t first = (image * filters + filter) * pixels;
      Row(bound.data() + first, pixels) =
          of_terms * norm * ConstRow(norms.data() + group * pixels, pixels) +
          of_result * ConstRow(y.data() + first, pixels).abs() +
          roundoff(roundings.result) * std::abs(biases[filter]);
    }
  }
  // A small scale can push the folded weights below their type's full precision.
  const float largest_norm = elements_of(norms).isFinite().select(elements_of(norms), 0).maxCoeff();
  const float lost =
      roundings.weights ? underflow(*roundings.weights) * std::sqrt(terms) * largest_norm : 0;
  return {bound.tensor(), lost + 2 * underflow(roundings.result)};
}

ErrorBound pool_bound(const Pool& pool, const Tensor& input, const Tensor& result) {
  float taps = 1;
  for (const Window& window : pool.windows) taps *= static_cast<float>(window.kernel);
  if (pool.reduction == Reduction::product) return {scaled_size(result, taps * kSingleRoundoff, 0)};
  if (pool.reduction != Reduction::sum) return {};
  const Tensor sizes = scaled_size(input, taps * kSingleRoundoff, 0);
  return {evaluate(pool, {&sizes}, kSingle)};
}

/// Whether the function's formula takes a difference, which can leave less than its parts' errors.
bool cancels(Function function) {
  using enum Function;
  return function == hard_sigmoid || function == hard_swish || function == sigmoid ||
         function == gelu || function == gelu_tanh || function == softplus || function == elu;
}

// Only the steps that can fold into a Conv have operands that are not exact.
ErrorBound step_bound(const Elementwise& step, const std::vector<const Tensor*>& operands,
                      const std::vector<ErrorBound>& bounds, const Tensor& result,
                      const Roundings& roundings) {
  if (cancels(step.function)) {
    constexpr float kFewSteps = 4 * kSingleRoundoff;
    return {scaled_size(*operands[0], kFewSteps * std::max(1.0F, std::abs(step.alpha)), kFewSteps)};
  }
  const std::size_t inexact = bounds[0].each || bounds.size() == 1 ? 0 : 1;
  ErrorBound bound = bounds[inexact];
  const bool scales = step.function == Function::multiply || step.function == Function::affine;
  if (!bound.each || (!scales && step.function != Function::add)) return bound;
  if (scales) {
    const Tensor factor = applied(Function::abs, {operands[1 - inexact]});
    bound.each = applied(Function::multiply, {&*bound.each, &factor});
  }
  bound.each = scaled_size(result, 2 * roundoff(roundings.result), 0, bound.each);
  return bound;
}

/// The bounds go where their elements do.
ErrorBound moved_bound(Primitive primitive, const std::vector<const Tensor*>& operands,
                       const std::vector<ErrorBound>& bounds) {
  ErrorBound moved;
  for (const ErrorBound& bound : bounds) moved.all = std::max(moved.all, bound.all);
  if (std::ranges::none_of(bounds, [](const ErrorBound& bound) { return bound.each.has_value(); }))
    return moved;
  std::vector<Tensor> parts(operands.size());
  std::vector<const Tensor*> present(operands.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = bounds[i].each ? *bounds[i].each : scaled_size(*operands[i], 0, 0);
    present[i] = &parts[i];
  }
  if (auto* pad = std::get_if<Pad>(&primitive)) pad->value = 0;
  if (std::holds_alternative<Overwrite>(primitive)) present.back() = operands.back();
  moved.each = evaluate(primitive, present, kSingle);
  return moved;
}

}  // namespace

float roundoff(ElementType type) {
  if (type == ElementType::fp16) return 0x1p-11F;
  return type == ElementType::bf16 ? 0x1p-8F : kSingleRoundoff;
}

float underflow(ElementType type) {
  return type == ElementType::fp16 ? 0x1p-25F : std::numeric_limits<float>::min();
}

ErrorBound error_bound(const Primitive& primitive, const std::vector<const Tensor*>& operands,
                       const std::vector<ErrorBound>& operand_bounds, const Tensor& result,
                       const Roundings& roundings) {
  const bool is_real = is_float(operands[0]->type());
  if (const auto* conv = std::get_if<Conv>(&primitive)) {
    if (is_real) return conv_bound(*conv, operands, result, roundings);
    const bool is_exact = conv->integer.scales.empty() || !conv->integer.multipliers.empty();
    return {.all = is_exact ? 0.0F : 1.0F};
  }
  if (const auto* pool = std::get_if<Pool>(&primitive)) {
    return is_real ? pool_bound(*pool, *operands[0], result) : ErrorBound{};
  }
  if (const auto* step = std::get_if<Elementwise>(&primitive)) {
    if (step->quantized.fixed_point) return {};
    ErrorBound bound = step_bound(*step, operands, operand_bounds, result, roundings);
    const std::optional<Quantization>& stored = step->quantized.output;
    if (!stored) return bound;
    // Any error at all can tip a value that is near a tie.
    if (bound.each) bound.each = scaled_size(*bound.each, 1 / stored->scale, 0);
    return {bound.each, bound.all + 1};
  }
  const bool moves = only_moves(primitive) || std::holds_alternative<Concat>(primitive) ||
                     std::holds_alternative<Overwrite>(primitive);
  return moves ? moved_bound(primitive, operands, operand_bounds) : ErrorBound{};
}

}  // namespace stridesim::graph
