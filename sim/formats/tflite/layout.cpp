// The built-in operators that move stored elements.

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "formats/tflite/builtins.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats::tflite {
namespace {

int64_t rank_of(const Call& call, std::size_t position) { return std::ssize(call.shape(position)); }

ValueId reshaped(const Call& call, ValueId x, const Shape& shape) {
  return call.onnx("Reshape", {x, call.list(shape)}, {{"allowzero", int64_t{1}}});
}

// Old files have the shape among the options, where [0] stands for a scalar.
ValueId reshape(const Call& call) {
  if (call.has(1) && rank_of(call, 1) == 1)
    return reshaped(call, call.stored(0), call.integers("shape", 1));
  const Shape shape = call.options().integers(0);
  return reshaped(call, call.stored(0), shape == Shape{0} ? Shape{} : shape);
}

/// Each product and sum is rounded to fp32, in TensorFlow Lite's order.
ValueId rescaled_part(const Call& call, std::size_t position) {
  const Quantization from = quantization_of(call.input(position));
  const Quantization to = quantization_of(call.output());
  const float factor = from.scale * (1 / to.scale);
  if (!std::isnormal(factor)) throw Error("", "the scales of its parts are too far apart");
  const graph::Elementwise step{
      .function = Function::subtract,
      .quantized = {.inputs = {Quantization{factor}, Quantization{factor}},
                    .output = rounding_away({1, to.zero_point})}};
  const ValueId zero_point = graph::number(call.context(), call.input(position).type,
                                           static_cast<double>(from.zero_point));
  return call.context().emit(step, {call.stored(position), zero_point}, call.output().type);
}

// Only uint8 parts may have scales of their own.
ValueId concatenation(const Call& call) {
  std::vector<ValueId> parts = call.context().all_inputs();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (call.is_quantized() && call.input(i).quantizations != call.output().quantizations)
      parts[i] = rescaled_part(call, i);
  }
  return call.clamped(call.onnx("Concat", parts, {{"axis", call.integer_option(0)}}),
                      call.activation(1));
}

ValueId pack(const Call& call) {
  const int64_t axis = call.integer_option(1);
  std::vector<ValueId> parts = call.context().all_inputs();
  for (ValueId& part : parts) part = call.onnx("Unsqueeze", {part, call.list({axis})});
  return call.onnx("Concat", parts, {{"axis", axis}});
}

/// Gives each output its part of x. One length may be −1, for the rest.
ValueId split_into(const Call& call, ValueId x, int64_t stated_axis, Shape lengths,
                   bool drops_axis = false) {
  graph::Context& context = call.context();
  const int64_t axis = graph::resolve_axis(stated_axis, context.rank(x));
  const int64_t length = context.shape(x)[axis];
  if (lengths.empty()) lengths.assign(context.output_count(), length / context.output_count());
  graph::check_length("size_splits", lengths.size(), context.output_count());
  int64_t left = length;
  for (const int64_t part : lengths) left -= std::clamp<int64_t>(part, 0, length + 1);
  if (const auto rest = std::ranges::find(lengths, -1); rest != lengths.end())
    *rest = std::exchange(left, 0);
  if (left != 0 || std::ranges::min(lengths) < 0)
    throw Error(
        "", fmt::format("an axis of {} cannot be split into [{}]", length, joined(lengths, ", ")));
  int64_t first = 0;
  for (std::size_t i = 0; i < lengths.size(); first += lengths[i++]) {
    const ValueId part = graph::part_of(context, x, axis, first, lengths[i]);
    context.set_output(i, drops_axis ? call.onnx("Squeeze", {part, call.list({axis})}) : part);
  }
  return context.outputs().at(0);
}

ValueId split_evenly(const Call& call) {
  return split_into(call, call.stored(1), call.integer("axis", 0), {});
}

ValueId split_v(const Call& call) {
  return split_into(call, call.stored(0), call.integer("axis", 2), call.integers("size_splits", 1));
}

ValueId unpack(const Call& call) {
  return split_into(call, call.stored(0), call.integer_option(1), {}, /*drops_axis=*/true);
}

/// From a pair for each axis to ONNX's order, which has all the starts first.
Shape read_pads(const Call& call, std::size_t position, int64_t axes) {
  const Shape pairs = call.integers("paddings", position);
  graph::check_length("paddings", pairs.size(), 2 * axes);
  Shape pads(pairs.size());
  for (int64_t i = 0; i < 2 * axes; ++i) {
    if (pairs[i] < 0 || pairs[i] > graph::kPositionLimit)
      throw Error("", fmt::format("it cannot pad by {}", pairs[i]));
    pads[i % 2 * axes + i / 2] = pairs[i];
  }
  return pads;
}

ValueId stored_zero(const Call& call) {
  const int64_t zero = call.is_quantized() ? quantization_of(call.output()).zero_point : 0;
  return graph::number(call.context(), call.output().type, static_cast<double>(zero));
}

ValueId pad(const Call& call) {
  return call.onnx("Pad", {call.stored(0), call.list(read_pads(call, 1, rank_of(call, 0))),
                           call.has(2) ? call.stored(2) : stored_zero(call)});
}

// SYMMETRIC repeats the edge, and REFLECT does not.
ValueId mirror_pad(const Call& call) {
  const Shape shape = call.shape(0);
  const int64_t rank = std::ssize(shape);
  const Shape pads = read_pads(call, 1, rank);
  const int64_t repeat = call.options().flag(0) ? 1 : 0;
  ValueId x = call.stored(0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t last = shape[axis] - 1;
    if (std::max(pads[axis], pads[rank + axis]) > last + repeat)
      throw Error("", fmt::format("its pads reach past axis {}", axis));
    Shape positions = graph::first_positions(pads[axis] + shape[axis] + pads[rank + axis]);
    for (int64_t& at : positions) {
      at -= pads[axis];
      if (at < 0) at = -at - repeat;
      if (at > last) at = 2 * last - at + repeat;
    }
    x = graph::gathered(call.context(), x, axis, std::move(positions));
  }
  return x;
}

ValueId slice(const Call& call) {
  const Shape starts = call.integers("begin", 1);
  Shape ends = call.integers("size", 2);
  graph::check_length("size", ends.size(), starts.size());
  for (std::size_t i = 0; i < ends.size(); ++i) {
    ends[i] = ends[i] < 0 ? kLargest
                          : std::min(starts[i], graph::kElementLimit) +
                                std::min(ends[i], graph::kElementLimit);
  }
  return call.onnx("Slice", {call.stored(0), call.list(starts), call.list(ends)});
}

/// One entry of a strided slice, along `axis` of x.
ValueId sliced_along(const Call& call, ValueId x, int64_t axis, int64_t start, int64_t end,
                     int64_t step) {
  return call.onnx("Slice",
                   {x, call.list({start}), call.list({end}), call.list({axis}), call.list({step})});
}

ValueId strided_slice(const Call& call) {
  enum Option { kBeginMask, kEndMask, kEllipsisMask, kNewAxisMask, kShrinkMask, kOffset };
  if (call.options().flag(kOffset)) throw Error("", "ends that are offsets are not supported");
  const Shape starts = call.integers("begin", 1);
  const Shape ends = call.integers("end", 2);
  const Shape steps = call.integers("strides", 3);
  graph::check_length("end", ends.size(), starts.size());
  graph::check_length("strides", steps.size(), starts.size());
  const auto is_set = [&](Option mask, std::size_t i) {
    return i < 32 && (call.integer_option(mask) >> i & 1) != 0;
  };
  ValueId x = call.stored(0);
  Shape added;
  Shape dropped;
  int64_t axis = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (is_set(kEllipsisMask, i)) {
      axis = rank_of(call, 0);
      for (std::size_t later = i + 1; later < starts.size(); ++later)
        axis -= is_set(kNewAxisMask, later) ? 0 : 1;
    } else if (is_set(kNewAxisMask, i)) {
      added.push_back(axis - std::ssize(dropped) + std::ssize(added));
    } else if (is_set(kShrinkMask, i)) {
      const int64_t length = call.shape(0)[graph::resolve_axis(axis, rank_of(call, 0))];
      const int64_t start = is_set(kBeginMask, i) ? 0 : resolve_index(starts[i], length);
      x = sliced_along(call, x, axis, start, start + 1, 1);
      dropped.push_back(axis++);
    } else if (steps[i] < 0 && !is_set(kBeginMask, i) &&
               starts[i] < -call.context().shape(x)[graph::resolve_axis(axis, rank_of(call, 0))]) {
      x = sliced_along(call, x, axis++, 0, 0, 1);  // ONNX would start at the first position.
    } else {
      const int64_t far_end = steps[i] > 0 ? kLargest : -kLargest;
      x = sliced_along(call, x, axis++, is_set(kBeginMask, i) ? -far_end : starts[i],
                       is_set(kEndMask, i) ? far_end : ends[i], steps[i]);
    }
  }
  if (!dropped.empty()) x = call.onnx("Squeeze", {x, call.list(dropped)});
  return call.onnx("Unsqueeze", {x, call.list(added)});
}

Build between_space_and_depth(std::string_view op) {
  return [=](const Call& call) {
    return call.channels_last(call.onnx(op, {call.channels_first(call.stored(0))},
                                        {{"blocksize", call.integer_option(0)}}));
  };
}

/// The operands of SPACE_TO_BATCH_ND and its inverse, with a width of 1 if there is none.
struct Blocks {
  explicit Blocks(const Call& call)
      : sizes(call.integers("block_shape", 1)), axes(std::ssize(sizes)) {
    if (axes < 1 || axes > 2 || rank_of(call, 0) != axes + 2 || std::ranges::min(sizes) < 1 ||
        std::ranges::max(sizes) > graph::kPositionLimit) {
      throw Error(
          "", fmt::format("blocks of {} do not suit {}", describe(sizes), describe(call.shape(0))));
    }
    pads = read_pads(call, 2, axes);
    sizes.resize(2, 1);
  }

  Shape spatial_axes() const { return axes == 1 ? Shape{1} : Shape{1, 2}; }
  Shape with_width(Shape shape) const {
    if (axes == 1) shape.insert(shape.begin() + 2, 1);
    return shape;
  }
  Shape as_stated(Shape shape) const {
    if (axes == 1) shape.erase(shape.begin() + 2);
    return shape;
  }

  Shape sizes;
  int64_t axes;
  Shape pads;
};

ValueId space_to_batch(const Call& call) {
  const Blocks blocks(call);
  const Shape& block = blocks.sizes;
  ValueId x = call.onnx("Pad", {call.stored(0), call.list(blocks.pads), stored_zero(call),
                                call.list(blocks.spatial_axes())});
  const Shape image = blocks.with_width(call.context().shape(x));
  x = reshaped(call, x,
               {image[0], image[1] / block[0], block[0], image[2] / block[1], block[1], image[3]});
  x = graph::transposed(call.context(), x, {2, 4, 0, 1, 3, 5});
  return reshaped(call, x,
                  blocks.as_stated({-1, image[1] / block[0], image[2] / block[1], image[3]}));
}

ValueId batch_to_space(const Call& call) {
  Blocks blocks(call);
  const Shape& block = blocks.sizes;
  const Shape image = blocks.with_width(call.shape(0));
  ValueId x =
      reshaped(call, call.stored(0), {block[0], block[1], -1, image[1], image[2], image[3]});
  x = graph::transposed(call.context(), x, {2, 3, 0, 4, 1, 5});
  x = reshaped(call, x, blocks.as_stated({-1, image[1] * block[0], image[2] * block[1], image[3]}));
  for (int64_t& crop : blocks.pads) crop = -crop;
  return call.onnx("Pad", {x, call.list(blocks.pads), kNoValue, call.list(blocks.spatial_axes())});
}

ValueId gather(const Call& call) {
  if (call.integer_option(1) != 0) throw Error("", "batch_dims must be 0");
  return call.onnx("Gather", {call.stored(0), call.stored(1)}, {{"axis", call.integer_option(0)}});
}

ValueId embedding_lookup(const Call& call) {
  return call.onnx("Gather", {call.is_quantized() ? call.stored(1) : call.real(1), call.stored(0)});
}

ValueId reverse(const Call& call) {
  ValueId x = call.stored(0);
  for (const int64_t axis : graph::resolve_axes(call.integers("axis", 1), rank_of(call, 0)))
    x = graph::flipped(call.context(), x, axis);
  return x;
}

// The condition of SELECT may lie along the first axis.
ValueId select(const Call& call) {
  Shape shape = call.shape(0);
  shape.resize(std::max(shape.size(), call.shape(1).size()), 1);
  return call.onnx("Where",
                   {reshaped(call, call.stored(0), shape), call.stored(1), call.stored(2)});
}

ValueId squeeze(const Call& call) {
  return call.onnx("Squeeze", {call.stored(0), call.list(call.options().integers(0))});
}

ValueId transpose(const Call& call) {
  return call.onnx("Transpose", {call.stored(0)},
                   {{"perm", graph::resolve_axes(call.integers("perm", 1), rank_of(call, 0))}});
}

ValueId top_k(const Call& call) {
  graph::Context& context = call.context();
  const ValueId x = call.stored(0);
  const int64_t axis = graph::resolve_axis(-1, context.rank(x));
  const int64_t k = call.integer("k", 1);
  if (k < 1 || k > context.shape(x)[axis])
    throw Error("", fmt::format("k is {}, but must be from 1 to {}", k, context.shape(x)[axis]));
  const ValueId places = graph::first_places(context, x, {axis, {k}});
  context.set_output(1, graph::converted(context, places, ElementType::int32));
  return call.onnx("GatherElements", {x, places}, {{"axis", axis}});
}

ValueId fill(const Call& call) {
  return call.onnx("Expand", {call.stored(1), call.list(call.integers("dims", 0))});
}

}  // namespace

Builtins layout_builtins() {
  return {
      {"BATCH_TO_SPACE_ND", batch_to_space},
      {"BROADCAST_TO", same_as("Expand")},
      {"CONCATENATION", concatenation},
      {"DEPTH_TO_SPACE", between_space_and_depth("DepthToSpace")},
      {"EMBEDDING_LOOKUP", embedding_lookup},
      {"EXPAND_DIMS", same_as("Unsqueeze")},
      {"FILL", fill},
      {"GATHER", gather},
      {"GATHER_ND", same_as("GatherND")},
      {"MIRROR_PAD", mirror_pad},
      {"PACK", pack},
      {"PAD", pad},
      {"PADV2", pad},
      {"RANGE", same_as("Range")},
      {"RESHAPE", reshape},
      {"REVERSE_V2", reverse},
      {"SELECT", select},
      {"SHAPE", [](const Call& call) { return call.result(call.list(call.shape(0))); }},
      {"SLICE", slice},
      {"SPACE_TO_BATCH_ND", space_to_batch},
      {"SPACE_TO_DEPTH", between_space_and_depth("SpaceToDepth")},
      {"SPLIT", split_evenly},
      {"SPLIT_V", split_v},
      {"SQUEEZE", squeeze},
      {"STRIDED_SLICE", strided_slice},
      {"TILE", same_as("Tile")},
      {"TOPK_V2", top_k},
      {"TRANSPOSE", transpose},
      {"UNPACK", unpack},
      {"ZEROS_LIKE",
       [](const Call& call) {
         return graph::expanded(call.context(), stored_zero(call), call.shape(0));
       }},
  };
}

}  // namespace stridesim::formats::tflite
