// Normalisations. Their intermediates stay fp32, so a result is rounded once.

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// The last step, which gives the result the type and shape of the operator's first input.
ValueId result(Context& call, Function function, std::vector<ValueId> operands) {
  const ValueId x = call.input(0);
  const ValueId y = call.emit(Elementwise{function}, std::move(operands), call.type(x));
  if (call.shape(y) == call.shape(x)) return y;
  throw Error("", fmt::format("its parameters do not broadcast to the input ({})",
                              describe(call.shape(x))));
}

std::vector<int64_t> axes_from(int64_t first, int64_t rank) {
  const std::vector<int64_t> all = first_positions(rank);
  return {all.begin() + first, all.end()};
}

// Shaped to broadcast along the channels of the first input.
ValueId per_channel_input(Context& call, std::size_t position) {
  const int64_t rank = call.rank(call.input(0));
  const int64_t channels = call.shape(call.input(0))[resolve_axis(1, rank)];
  const ValueId vector = call.input(position);
  if (call.shape(vector) == Shape{channels}) return call.reshape(vector, along(1, rank, channels));
  throw Error("", fmt::format("input {} ({}) must have one value for each of {} channels",
                              position + 1, describe(call.shape(vector)), channels));
}

// The defaults of `epsilon`.
constexpr float kOnnxEpsilon = 1e-5F;
constexpr float kContribEpsilon = 1e-12F;

ValueId deviation(Context& call, ValueId variance, float usual_epsilon = kOnnxEpsilon) {
  const ValueId epsilon = call.coefficient(call.real("epsilon", usual_epsilon));
  return mapped_in_fp32(call, Function::sqrt,
                        {mapped_in_fp32(call, Function::add, {variance, epsilon})});
}

// With constant statistics, all but the last step fold away.
ValueId batch_normalization(Context& call) {
  const ValueId gamma = per_channel_input(call, 1);
  const ValueId beta = per_channel_input(call, 2);
  const ValueId mean = per_channel_input(call, 3);
  const ValueId variance = per_channel_input(call, 4);
  call.allow("momentum");
  call.require("training_mode", 0);
  call.require("spatial", 1);
  call.require("is_test", 1);
  if (call.has_output(1)) {
    throw Error("", "its statistics outputs mean training mode; export the model for inference");
  }
  const ValueId scale = mapped_in_fp32(call, Function::divide, {gamma, deviation(call, variance)});
  const ValueId shift = mapped_in_fp32(
      call, Function::subtract, {beta, mapped_in_fp32(call, Function::multiply, {mean, scale})});
  return result(call, Function::affine, {call.input(0), scale, shift});
}

struct Standardized {
  ValueId mean;
  ValueId deviation;
  ValueId values;  ///< (x − mean) / deviation
};

Standardized standardize(Context& call, ValueId x, int64_t first_axis,
                         float usual_epsilon = kOnnxEpsilon) {
  const Pool average = mean_over(call.shape(x), axes_from(first_axis, call.rank(x)));
  const ValueId mean = call.emit_internal(average, {x});
  const ValueId centred = mapped_in_fp32(call, Function::subtract, {x, mean});
  const ValueId squares = mapped_in_fp32(call, Function::multiply, {centred, centred});
  const ValueId spread = deviation(call, call.emit_internal(average, {squares}), usual_epsilon);
  return {mean, spread, mapped_in_fp32(call, Function::divide, {centred, spread})};
}

ValueId layer_normalization(Context& call) {
  call.require("stash_type", 1);
  const Standardized x = standardize(
      call, call.input(0), resolve_axis(call.integer("axis", -1), call.rank(call.input(0))));
  call.set_output(1, x.mean);
  if (call.has_output(2)) {
    call.set_output(2, mapped_in_fp32(call, Function::divide, {call.coefficient(1), x.deviation}));
  }
  if (!call.has_input(2)) return result(call, Function::multiply, {x.values, call.input(1)});
  return result(call, Function::affine, {x.values, call.input(1), call.input(2)});
}

ValueId instance_normalization(Context& call) {
  const ValueId scale = per_channel_input(call, 1);
  const ValueId shift = per_channel_input(call, 2);
  return result(call, Function::affine, {standardize(call, call.input(0), 2).values, scale, shift});
}

// The channels become two axes, which leaves a channels-last image as it lies.
ValueId group_normalization(Context& call) {
  call.require("stash_type", 1);
  const ValueId x = call.input(0);
  Shape shape = call.shape(x);
  const int64_t groups = call.integer("num_groups", 0);
  const int64_t channels = shape[resolve_axis(1, call.rank(x))];
  if (groups < 1 || channels % groups != 0) {
    throw Error("", fmt::format("{} channels do not divide into {} groups", channels, groups));
  }
  shape[1] = channels / groups;
  shape.insert(shape.begin() + 1, groups);
  const ValueId values = standardize(call, call.reshape(x, shape), 2).values;
  // Before opset 21 there was one scale and one bias for each group.
  const auto parameter = [&](std::size_t position) {
    const ValueId list = call.input(position);
    Shape sizes = along(1, std::ssize(shape), groups);
    if (call.shape(list) != Shape{groups}) sizes[2] = shape[2];
    return call.reshape(list, sizes);
  };
  const ValueId y =
      mapped(call, Function::affine, {values, parameter(1), parameter(2)}, call.type(x));
  return call.reshape(y, call.shape(x));
}

ValueId over_root_mean_square(Context& call, ValueId x, int64_t first_axis, float usual_epsilon) {
  const ValueId power =
      call.emit_internal(mean_over(call.shape(x), axes_from(first_axis, call.rank(x))),
                         {mapped_in_fp32(call, Function::multiply, {x, x})});
  return mapped_in_fp32(call, Function::divide, {x, deviation(call, power, usual_epsilon)});
}

ValueId rms_normalization(Context& call) {
  call.require("stash_type", 1);
  const ValueId x = call.input(0);
  const int64_t axis = resolve_axis(call.integer("axis", -1), call.rank(x));
  return result(call, Function::multiply,
                {over_root_mean_square(call, x, axis, kOnnxEpsilon), call.input(1)});
}

/// The input plus the skip and the bias, which is the fourth output.
ValueId skip_sum(Context& call, std::size_t bias) {
  ValueId sum = result(call, Function::add, {call.input(0), call.input(1)});
  if (call.has_input(bias)) sum = result(call, Function::add, {sum, call.input(bias)});
  call.set_output(3, sum);
  return sum;
}

ValueId skip_layer_normalization(Context& call) {
  const ValueId sum = skip_sum(call, 4);
  const ValueId values =
      standardize(call, sum, resolve_axis(-1, call.rank(sum)), kContribEpsilon).values;
  if (!call.has_input(3)) return result(call, Function::multiply, {values, call.input(2)});
  return result(call, Function::affine, {values, call.input(2), call.input(3)});
}

ValueId skip_rms_normalization(Context& call) {
  const ValueId sum = skip_sum(call, 3);
  const ValueId values =
      over_root_mean_square(call, sum, resolve_axis(-1, call.rank(sum)), kContribEpsilon);
  return result(call, Function::multiply, {values, call.input(2)});
}

/// The embeddings of the words, their positions and their segments, added up.
ValueId embedding_sum(Context& call) {
  const ValueId words = call.input(0);
  const auto rows = [&](std::size_t table, ValueId indices) {
    if (call.rank(call.input(table)) != 2 || call.rank(indices) != 2) {
      throw Error("", "its indices and its tables must have 2 axes");
    }
    return taken(call, call.input(table), 0, indices);
  };
  ValueId sum = rows(2, words);
  const ValueId positions =
      call.has_input(8) ? call.input(8) : counting(call, 1, 2, call.shape(words)[1]);
  sum = mapped(call, Function::add, {sum, rows(3, positions)});
  return call.has_input(1) ? mapped(call, Function::add, {sum, rows(4, call.input(1))}) : sum;
}

// Its second output is each sequence's length, by the mask.
ValueId embed_layer_normalization(Context& call) {
  call.allow("mask_index_type");  // It says only whether that output is used.
  const ValueId sum = embedding_sum(call);
  call.set_output(2, sum);
  const Shape words = call.shape(call.input(0));
  const ValueId mask = call.has_input(7)
                           ? call.reshape(call.input(7), words)
                           : filled(call, words, Tensor::from_reals(ElementType::int32, {}, {0}));
  call.set_output(
      1, call.reshape(call.emit(reduction_over(words, {1}, Reduction::sum), {mask}), {words[0]}));
  const ValueId values = standardize(call, sum, 2, kContribEpsilon).values;
  return mapped(call, Function::affine, {values, call.input(5), call.input(6)}, call.type(sum));
}

// A row of zeros stays one, as in onnxruntime.
ValueId lp_normalization(Context& call) {
  const ValueId x = call.input(0);
  const int64_t axis = resolve_axis(call.integer("axis", -1), call.rank(x));
  const int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) throw Error("", "'p' must be 1 or 2");
  const ValueId terms = p == 1 ? mapped_in_fp32(call, Function::abs, {x})
                               : mapped_in_fp32(call, Function::multiply, {x, x});
  ValueId norm = call.emit_internal(reduction_over(call.shape(x), {axis}, Reduction::sum), {terms});
  if (p == 2) norm = mapped_in_fp32(call, Function::sqrt, {norm});
  norm = mapped_in_fp32(call, Function::select, {norm, norm, call.coefficient(1)});
  return result(call, Function::divide, {x, norm});
}

ValueId local_response_normalization(Context& call) {
  const ValueId x = call.input(0);
  const int64_t size = call.integer("size", 0);
  if (size < 1) throw Error("", "it needs a 'size' of 1 or more");
  Pool neighbours{Reduction::sum, std::vector<Window>(call.rank(x)), static_cast<float>(size)};
  neighbours.windows[resolve_axis(1, call.rank(x))] = {
      .kernel = size, .pad_before = (size - 1) / 2, .pad_after = size / 2};

  const ValueId energy =
      call.emit_internal(neighbours, {mapped_in_fp32(call, Function::multiply, {x, x})});
  const ValueId base = mapped_in_fp32(call, Function::affine,
                                      {energy, call.coefficient(call.real("alpha", 1e-4F)),
                                       call.coefficient(call.real("bias", 1))});
  const ValueId exponent = call.coefficient(call.real("beta", 0.75F));
  return result(call, Function::divide,
                {x, mapped_in_fp32(call, Function::power, {base, exponent})});
}

struct Exponentials {
  ValueId shifted;  ///< x less its maximum, so that nothing overflows.
  ValueId values;
  ValueId sum;
};

Exponentials exponentiate(Context& call) {
  const ValueId x = call.input(0);
  const Shape shape = call.shape(x);
  // Before opset 13 the input was flattened to a matrix at `axis`.
  const bool flattens = call.opset() < 13;
  const int64_t axis = resolve_axis(call.integer("axis", flattens ? 1 : -1), call.rank(x));
  const std::vector<int64_t> axes = flattens ? axes_from(axis, call.rank(x)) : Shape{axis};

  const ValueId largest = call.emit(reduction_over(shape, axes, Reduction::max), {x});
  const ValueId shifted = mapped_in_fp32(call, Function::subtract, {x, largest});
  const ValueId values = mapped_in_fp32(call, Function::exp, {shifted});
  return {shifted, values,
          call.emit_internal(reduction_over(shape, axes, Reduction::sum), {values})};
}

ValueId softmax(Context& call) {
  const Exponentials x = exponentiate(call);
  return result(call, Function::divide, {x.values, x.sum});
}

ValueId log_softmax(Context& call) {
  const Exponentials x = exponentiate(call);
  return result(call, Function::subtract,
                {x.shifted, mapped_in_fp32(call, Function::log, {x.sum})});
}

}  // namespace

std::vector<Operator> normalization_operators() {
  return {
      {"BatchNormalization", "Inference, with constant or computed statistics",
       batch_normalization},
      {"GroupNormalization", "Over the spatial axes of each group of channels",
       group_normalization},
      {"InstanceNormalization", "Over the spatial axes of each channel", instance_normalization},
      {"LRN", "Local response normalisation across channels", local_response_normalization},
      {"LayerNormalization", "From any axis on, with the Mean and InvStdDev outputs",
       layer_normalization},
      {"LogSoftmax", "The logarithm of Softmax", log_softmax},
      {"LpNormalization", "Divides by the L1 or L2 norm along an axis", lp_normalization},
      {"RMSNormalization", "Divides by the root of the mean square, from any axis on",
       rms_normalization},
      {"SimplifiedLayerNormalization", "onnxruntime's name for RMSNormalization",
       rms_normalization},
      {"Softmax", "Along `axis`; before opset 13, over all axes from it on", softmax},
      {"com.microsoft.EmbedLayerNormalization",
       "LayerNormalization of the sum of word, position and segment embeddings",
       embed_layer_normalization},
      {"com.microsoft.SkipLayerNormalization",
       "LayerNormalization of a sum, which is an output too", skip_layer_normalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization",
       "RMSNormalization of a sum, which is an output too", skip_rms_normalization},
  };
}

}  // namespace stridesim::graph
