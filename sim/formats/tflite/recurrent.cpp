// The sequence LSTM, unrolled from a state of zeros. A quantised one multiplies integers and
// quantises its output at each step, but works out its gates and its cell in fp32.

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "formats/tflite/builtins.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats::tflite {
namespace {

class SequenceLstm {
 public:
  explicit SequenceLstm(const Call& call) : call_(call), context_(call.context()) {
    constexpr std::uint8_t kTanh = 4;
    for (const std::size_t position : {9, 10, 11, 16, 17, 20, 21, 22, 23}) {
      if (call.has(position))
        throw Error("", "peepholes, projections and layer normalisation are not supported");
    }
    if (!call.has(kInputWeights)) throw Error("", "a coupled input gate is not supported");
    if (call.options().number<std::uint8_t>(0) != kTanh)
      throw Error("", "its activation must be TANH");
    const Shape shape = call.shape(0);
    if (shape.size() != 3 || element_count(shape) == 0 || call.shape(kInputWeights).size() != 2)
      throw Error(
          "", fmt::format("its input ({}) must have 3 axes, and its weights 2", describe(shape)));
    cells_ = call.shape(kInputWeights)[0];
  }

  ValueId unroll() {
    constexpr int64_t kStepLimit = 16384;
    const Shape shape = call_.shape(0);
    const int64_t time_axis = call_.options().flag(3) ? 0 : 1;
    const int64_t batch = shape[1 - time_axis];
    if (shape[time_axis] > kStepLimit)
      throw Error("", fmt::format("it is past the limit of {} time steps", kStepLimit));
    const ValueId rows = context_.reshape(call_.stored(0), {shape[0] * shape[1], shape[2]});
    const ValueId from_input =
        context_.reshape(project(rows, call_.input(0), kInputWeights, of_all_gates(kInputWeights),
                                 of_all_gates(kBiases)),
                         {shape[0], shape[1], kGates * cells_});
    // As a computed tensor, the weights can stay on chip from step to step.
    const ValueId weights =
        shape[time_axis] > 1 ? context_.emit_copy(of_all_gates(kStateWeights)) : kNoValue;
    Shape step_shape{batch, cells_};
    step_shape.insert(step_shape.begin() + time_axis, 1);
    std::vector<ValueId> steps;
    for (int64_t time = 0; time < shape[time_axis]; ++time) {
      ValueId sums = context_.reshape(graph::part_of(context_, from_input, time_axis, time, 1),
                                      {batch, kGates * cells_});
      if (time > 0)
        sums = step(Function::add,
                    {project(hidden_, call_.output(), kStateWeights, weights, kNoValue), sums});
      advance(sums);
      steps.push_back(context_.reshape(hidden_, step_shape));
    }
    return graph::joined_along(context_, time_axis, steps);
  }

 private:
  enum Position { kInputWeights = 1, kStateWeights = 5, kBiases = 12, kCellState = 19 };
  static constexpr int64_t kGates = 4;
  /// The input, forget and output gates, and then the candidate, among the four inputs of a kind.
  static constexpr std::array<std::size_t, kGates> kOrder{0, 1, 3, 2};

  ValueId of_all_gates(Position first) const {
    std::vector<ValueId> parts;
    for (const std::size_t gate : kOrder) {
      const Shape shape = call_.shape(first + gate);
      if (shape.empty() || shape[0] != cells_) throw Error("", "its gates differ in size");
      parts.push_back(call_.is_quantized() ? call_.stored(first + gate) : call_.real(first + gate));
    }
    return graph::joined_along(context_, 0, parts);
  }

  ValueId project(ValueId rows, const TensorEntry& tensor, Position first, ValueId weights,
                  ValueId bias) const {
    graph::Conv conv;
    if (call_.is_quantized()) {
      if (!is_8_bit(tensor.type)) throw Error("", "its input and output must be int8, or floats");
      graph::check_position_count(cells_);
      std::vector<Quantization> filters;
      for (const std::size_t gate : kOrder)
        filters.insert(filters.end(), cells_, quantization_of(call_.input(first + gate)));
      conv.integer = graph::integer_conv(quantization_of(tensor), filters, std::ssize(filters));
    } else if (!is_float(tensor.type)) {
      throw Error("", "its input and its output must both be quantised, or both be floats");
    }
    const ValueId sums = context_.emit(conv, {rows, weights, bias, kNoValue}, ElementType::fp32);
    context_.add_macs(
        saturating_mul(context_.shape(rows)[0], element_count(context_.shape(weights))));
    return sums;
  }

  ValueId step(Function function, std::vector<ValueId> operands) const {
    return graph::mapped_in_fp32(context_, function, std::move(operands));
  }

  /// The options' clip, or where a quantised cell saturates.
  float cell_limit() const {
    const auto clip = call_.options().number<float>(1);
    const float limit = clip > 0 ? clip : Clamp{}.high;
    if (!call_.is_quantized()) return limit;
    return std::min(limit, quantization_of(call_.input(kCellState)).scale * INT16_MAX);
  }

  void advance(ValueId sums) {
    const auto part = [&](ValueId x, int64_t first, int64_t count = 1) {
      return graph::part_of(context_, x, 1, first * cells_, count * cells_);
    };
    const ValueId gates = step(Function::sigmoid, {part(sums, 0, 3)});
    const ValueId added =
        step(Function::multiply, {part(gates, 0), step(Function::tanh, {part(sums, 3)})});
    cell_ = cell_ == kNoValue ? added : step(Function::affine, {part(gates, 1), cell_, added});
    if (const float limit = cell_limit(); std::isfinite(limit))
      cell_ = context_.emit_internal(graph::Elementwise{Function::clamp, -limit, limit}, {cell_});
    hidden_ = call_.result(graph::mapped(context_, Function::multiply,
                                         {part(gates, 2), step(Function::tanh, {cell_})}));
  }

  const Call& call_;
  graph::Context& context_;
  int64_t cells_ = 0;
  ValueId hidden_ = kNoValue;
  ValueId cell_ = kNoValue;
};

}  // namespace

Builtins recurrent_builtins() {
  return {{"UNIDIRECTIONAL_SEQUENCE_LSTM",
           [](const Call& call) { return SequenceLstm(call).unroll(); }}};
}

}  // namespace stridesim::formats::tflite
