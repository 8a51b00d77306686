#include "graph/primitives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "graph/graph.hpp"

namespace stridesim::graph {
namespace {

using Inputs = std::vector<const Shape*>;

// With kernels of at most kElementLimit taps, a window's extent stays below 2^56.
constexpr int64_t kStepLimit = int64_t{1} << 24;

void check_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  if (value >= low && value <= high) return;
  throw Error("", fmt::format("a {} of {} is outside {} to {}", name, value, low, high));
}

int64_t count_windows(const Window& window, int64_t length, std::size_t axis) {
  check_window(window);
  const int64_t count = window.outputs(length);
  if (count > 0) return count;
  throw Error("", fmt::format("the kernel spans {} on axis {}, where the padded input has only {}",
                              window.extent(), axis, window.padded(length)));
}

void check_weights(const Conv& conv, const Shape& input, const Shape& weights) {
  const std::size_t rank = conv.windows.size() + 2;
  if (input.size() != rank || weights.size() != rank) {
    throw Error("", fmt::format("the input ({}) and the weights ({}) must both have {} axes",
                                describe(input), describe(weights), rank));
  }
  if (element_count(weights) == 0) throw Error("", "the weights are empty");
  if (conv.groups < 1 || weights[0] % conv.groups != 0) {
    throw Error("", fmt::format("{} output channels do not divide into {} groups", weights[0],
                                conv.groups));
  }
  const int64_t channels = saturating_mul(weights[1], conv.groups);
  if (input[1] != channels) {
    throw Error("", fmt::format("the input ({}) has {} channels, but the weights ({}) take {}",
                                describe(input), input[1], describe(weights), channels));
  }
  for (std::size_t axis = 2; axis < rank; ++axis) {
    const int64_t kernel = conv.windows[axis - 2].kernel;
    if (kernel == weights[axis]) continue;
    throw Error("", fmt::format("the kernel is {} on axis {}, but the weights are {}", kernel, axis,
                                describe(weights)));
  }
}

void check_optional(std::string_view name, const Shape* shape, const Shape& wanted) {
  if (shape == nullptr || *shape == wanted) return;
  throw Error("", fmt::format("the {} has shape {}, but must have shape {}", name, describe(*shape),
                              describe(wanted)));
}

Shape shape_of(const Conv& conv, const Inputs& inputs) {
  ensure(inputs.size() == 4 && inputs[Conv::kWeights] != nullptr, "a Conv has four inputs");
  ensure(conv.windows.size() <= 3, "a Conv has at most three spatial axes");
  const Shape& input = *inputs[Conv::kInput];
  const Shape& weights = *inputs[Conv::kWeights];
  check_weights(conv, input, weights);

  Shape output{input[0], weights[0]};
  for (std::size_t axis = 2; axis < input.size(); ++axis) {
    const int64_t length =
        conv.spread.empty() ? input[axis] : (input[axis] - 1) * conv.spread[axis - 2] + 1;
    output.push_back(count_windows(conv.kept_windows(axis - 2), length, axis));
  }
  check_optional("bias", inputs[Conv::kBias], {weights[0]});
  check_optional("residual", inputs[Conv::kResidual], output);
  return output;
}

Shape shape_of(const Elementwise& elementwise, const Inputs& inputs) {
  ensure(std::ssize(inputs) == arity(elementwise.function), "a function has the wrong arity");
  Shape output;
  for (const Shape* input : inputs) {
    ensure(input != nullptr, "a function lacks an input");
    Shape joined = output;
    if (input->size() > joined.size()) {
      joined.insert(joined.begin(), input->size() - joined.size(), 1);
    }
    auto size = joined.end() - std::ssize(*input);
    for (const int64_t other : *input) {
      if (*size == 1) *size = other;
      if (other != 1 && other != *size) {
        throw Error("", fmt::format("the shapes {} and {} do not broadcast", describe(output),
                                    describe(*input)));
      }
      ++size;
    }
    output = joined;
  }
  return output;
}

Shape shape_of(const Pool& pool, Shape shape) {
  ensure(pool.windows.size() == shape.size(), "a Pool has a window for every axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Window& window = pool.windows[axis];
    if (shape[axis] == 0 && window == Window{}) continue;
    const bool folds_nothing = shape[axis] == 0 && window == Window{.kernel = 0};
    shape[axis] = folds_nothing ? 1 : count_windows(window, shape[axis], axis);
  }
  return shape;
}

Shape shape_of(const Pad& pad, Shape shape) {
  ensure(pad.before.size() == shape.size() && pad.after.size() == shape.size(),
         "a Pad has sizes for every axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_range("pad", pad.before[axis], 0, kElementLimit);
    check_range("pad", pad.after[axis], 0, kElementLimit);
    shape[axis] += pad.before[axis] + pad.after[axis];
  }
  return shape;
}

Shape shape_of(const StrideSlice& slice, Shape shape) {
  ensure(slice.windows.size() == shape.size(), "a StrideSlice has a window for every axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Window& window = slice.windows[axis];
    ensure(!window.pads(), "a StrideSlice does not pad");
    shape[axis] = saturating_mul(count_windows(window, shape[axis], axis), window.kernel);
  }
  return shape;
}

Shape shape_of(const Reshape& reshape, const Shape& shape) {
  if (element_count(reshape.shape) == element_count(shape)) return reshape.shape;
  throw Error("", fmt::format("{} cannot be reshaped to {}: the numbers of elements differ",
                              describe(shape), describe(reshape.shape)));
}

Shape shape_of(const Transpose& transpose, const Shape& shape) {
  std::vector<int64_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(axes, transpose.order)) {
    throw Error("", fmt::format("the order [{}] must name each axis of {} once",
                                joined(transpose.order, ", "), describe(shape)));
  }
  Shape output;
  for (const int64_t axis : transpose.order) output.push_back(shape[axis]);
  return output;
}

Shape shape_of(const Slice& slice, const Shape& shape) {
  ensure(slice.first.size() == shape.size() && slice.step.size() == shape.size() &&
             slice.count.size() == shape.size(),
         "a Slice has a range for every axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (slice.count[axis] == 0) continue;
    check_range("step", slice.step[axis], 1, kElementLimit);
    check_range("start", slice.first[axis], 0, shape[axis] - 1);
    check_range("length", slice.count[axis], 1,
                ceil_div(shape[axis] - slice.first[axis], slice.step[axis]));
  }
  return slice.count;
}

Shape shape_of(const Gather& gather, Shape shape) {
  int64_t& length = shape.at(gather.axis);
  for (const int64_t index : gather.indices) check_range("position", index, 0, length - 1);
  length = std::ssize(gather.indices);
  return shape;
}

Shape shape_of(const Resample& resample, Shape shape) {
  for (const auto& filter : resample.filters) {
    ensure(shape.at(filter->axis) == filter->length, "a filter is for another length");
    shape[filter->axis] = filter->outputs();
  }
  return shape;
}

Shape shape_of(const Lookup& lookup, const Inputs& inputs) {
  ensure(inputs.size() == 2 && inputs[1]->size() == 1, "a Lookup takes a table and a list");
  Shape shape = *inputs[0];
  if (shape.at(lookup.axis) == 0 && inputs[1]->front() > 0) throw Error("", "the data is empty");
  shape[lookup.axis] = inputs[1]->front();
  return shape;
}

Shape shape_of(const Overwrite& overwrite, const Inputs& inputs) {
  ensure(inputs.size() == 3 && inputs[2]->size() == 1, "an Overwrite takes two tensors and a list");
  Shape shape = *inputs[0];
  Shape widened = *inputs[1];
  if (widened.size() == shape.size())
    widened.at(overwrite.axis) = std::max(widened.at(overwrite.axis), shape[overwrite.axis]);
  const int64_t starts = inputs[2]->front();
  if (widened != shape || (starts != 1 && (starts != shape[0] || overwrite.axis == 0))) {
    throw Error("", fmt::format("the new rows ({}) do not fit the cache ({})", describe(*inputs[1]),
                                describe(shape)));
  }
  return shape;
}

Shape shape_of(const Sort& sort, Shape shape) {
  check_range("count", sort.ranking.keep, 0, shape.at(sort.axis));
  shape[sort.axis] = sort.ranking.keep;
  return shape;
}

Shape shape_of(const Concat& concat, const Inputs& inputs) {
  Shape output = *inputs.front();
  int64_t length = 0;
  for (const Shape* input : inputs) {
    if (input->size() == output.size()) output.at(concat.axis) = input->at(concat.axis);
    if (*input != output) {
      throw Error("", fmt::format("the shapes {} and {} may differ only on axis {}",
                                  describe(*inputs.front()), describe(*input), concat.axis));
    }
    length += output[concat.axis];
  }
  output[concat.axis] = length;
  return output;
}

}  // namespace

void check_window(const Window& window) {
  check_range("kernel size", window.kernel, 1, kElementLimit);
  check_range("stride", window.stride, 1, kStepLimit);
  check_range("dilation", window.dilation, 1, kStepLimit);
  check_range("pad", window.pad_before, 0, kElementLimit);
  check_range("pad", window.pad_after, 0, kElementLimit);
}

Shape infer_shape(const Primitive& primitive, const Inputs& inputs) {
  ensure(!inputs.empty() && inputs.front() != nullptr, "a primitive lacks its first input");
  return std::visit(Overloaded{[&](const Conv& conv) { return shape_of(conv, inputs); },
                               [&](const Elementwise& each) { return shape_of(each, inputs); },
                               [&](const Concat& concat) { return shape_of(concat, inputs); },
                               [&](const Lookup& lookup) { return shape_of(lookup, inputs); },
                               [&](const Overwrite& each) { return shape_of(each, inputs); },
                               [&](const auto& unary) {
                                 ensure(inputs.size() == 1, "a primitive has surplus inputs");
                                 return shape_of(unary, *inputs.front());
                               }},
                    primitive);
}

}  // namespace stridesim::graph
