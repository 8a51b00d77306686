#pragma once

#include "formats/tflite/model.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::formats::tflite {

using graph::kNoValue;
using graph::ValueId;
using Attributes = std::map<std::string, graph::Attribute>;

/// One call of a built-in operator, as its build function sees it. Images are NHWC. Options go by
/// their places in the operator's table of them.
class Call {
 public:
  /// `attributes` are those that `context` reads.
  Call(graph::Context& context, const OperatorEntry& entry, Attributes& attributes);

  graph::Context& context() const { return context_; }
  const Table& options() const { return entry_.options; }
  int64_t integer_option(int field, std::int32_t otherwise = 0) const;

  bool has(std::size_t position) const { return context_.has_input(position); }
  const TensorEntry& input(std::size_t position) const;
  const TensorEntry& output() const { return *entry_.outputs.front(); }
  bool is_quantized() const { return output().is_quantized(); }

  /// An input as it is stored.
  ValueId stored(std::size_t position) const { return context_.input(position); }
  Shape shape(std::size_t position) const { return context_.shape(stored(position)); }
  Shape integers(const std::string& name, std::size_t position) const;
  int64_t integer(const std::string& name, std::size_t position) const;

  /// An input as the numbers that it stands for.
  ValueId real(std::size_t position) const;
  /// Numbers as the output stores them.
  ValueId result(ValueId reals) const;

  /// The bounds of the fused activation, as the output stores them.
  Clamp activation(int field) const;
  Clamp stored_bounds(Clamp reals) const;
  ValueId clamped(ValueId x, Clamp clamp) const;

  /// One step on the first `arity` inputs, which are quantised, that gives the output.
  ValueId in_fixed_point(Function function, std::size_t arity, const FixedPoint& fixed) const;

  ValueId onnx(std::string_view op, std::vector<ValueId> operands,
               Attributes attributes = {}) const;
  ValueId list(const Shape& entries) const;

  /// An image from NHWC to NCHW, and back.
  ValueId channels_first(ValueId image) const;
  ValueId channels_last(ValueId image) const;

 private:
  graph::Context& context_;
  const OperatorEntry& entry_;
  Attributes& attributes_;
};

/// Refuses a tensor that does not have one positive scale in all.
Quantization quantization_of(const TensorEntry& tensor);

/// As TensorFlow Lite quantises to it.
Quantization rounding_away(Quantization quantization);

/// Pads a window over `length` as the option for padding says, which is SAME or VALID.
Window padded_window(const Call& call, Window window, int64_t length);

}  // namespace stridesim::formats::tflite
