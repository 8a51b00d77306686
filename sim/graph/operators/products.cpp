// The operators that run on the conv engine.

#include "graph/operators/products.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/table.hpp"
#include "graph/operators/windows.hpp"

namespace stridesim::graph {
namespace {

// Each output takes one multiply-add for every weight of its channel.
void count_macs(Context& call, ValueId output, ValueId weights) {
  const Shape filters = call.shape(weights);
  call.add_macs(
      saturating_mul(element_count(call.shape(output)), element_count(filters) / filters[0]));
}

void check_ranks(Context& call, ValueId x, ValueId weights) {
  if (call.rank(weights) == call.rank(x)) return;
  throw Error("", fmt::format("the weights ({}) must have as many axes as the input ({})",
                              describe(call.shape(weights)), describe(call.shape(x))));
}

ValueId conv(Context& call) {
  return convolve(call, {call.input(0), call.input(1)}, call.optional_input(2));
}

// [C, M / groups, kernel…] becomes [M, C / groups, kernel…], with the taps in reverse.
ValueId transposed_filters(Context& call, ValueId weights, int64_t groups) {
  Shape shape = call.shape(weights);
  const int64_t channels = call.shape(call.input(0))[1];
  if (shape[0] != channels || groups < 1 || channels % groups != 0) {
    throw Error("", fmt::format("the weights ({}) do not take {} channels in {} groups",
                                describe(shape), channels, groups));
  }
  const int64_t filters = shape[1];
  const int64_t taps = element_count({shape.begin() + 2, shape.end()});
  const ValueId grouped = call.reshape(weights, {groups, channels / groups, filters, taps});
  shape[0] = groups * filters;
  shape[1] = channels / groups;
  return call.reshape(flipped(call, transposed(call, grouped, {0, 2, 1, 3}), 3), shape);
}

// A ConvTranspose is a Conv seen from its output, so its windows' pads are cropped from the output.
// This resolves those at the start, and gives the output's lengths.
Shape transposed_lengths(Context& call, const Shape& lengths, std::vector<Window>& windows) {
  const AutoPad mode = read_auto_pad(call);
  const bool same = mode == AutoPad::same_upper || mode == AutoPad::same_lower;
  const Shape extra = call.integers("output_padding", Shape(lengths.size(), 0));
  check_length("output_padding", extra.size(), lengths.size());
  Shape stated = call.integers("output_shape");
  if (stated.size() == lengths.size() + 2) stated.erase(stated.begin(), stated.begin() + 2);
  if (!stated.empty()) check_length("output_shape", stated.size(), lengths.size());

  Shape outputs;
  bool differs = false;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    Window& window = windows[i];
    check_window({.pad_after = extra[i]});
    const int64_t full = window.span(lengths[i]) + extra[i];
    const int64_t natural =
        same ? lengths[i] * window.stride : full - window.pad_before - window.pad_after;
    outputs.push_back(stated.empty() ? natural : stated[i]);
    if (outputs[i] < 1 || outputs[i] > kElementLimit) {
      throw Error("", fmt::format("axis {} of its output would be {} long", i + 2, outputs[i]));
    }
    if (!same && stated.empty()) continue;
    // SAME shares even a negative total between the ends. A longer output_shape alone extends the
    // end.
    const int64_t total = same ? full - outputs[i] : std::max<int64_t>(full - outputs[i], 0);
    const int64_t half = total >> 1;  // Rounded down, whatever its sign.
    window.pad_before = mode == AutoPad::same_upper ? half : total - half;
    differs = differs || (stated.empty() ? total : window.pad_before) < 0;
  }
  if (differs) {
    call.warn(
        fmt::format("auto_pad {} asks for negative padding, which extends the output as ONNX "
                    "defines; onnxruntime clamps it to 0, and gives another result",
                    name_of(mode)));
  }
  return outputs;
}

ValueId conv_transpose(Context& call) {
  const ValueId x = call.input(0);
  const Shape lengths = spatial_sizes(call.shape(x), "input");
  const ValueId weights = call.input(1);
  check_ranks(call, x, weights);
  std::vector<Window> windows =
      read_stated_windows(call, lengths.size(), spatial_sizes(call.shape(weights), "weights"));
  Conv primitive{.groups = call.integer("group", 1), .transposed_pad = 0};
  for (const Window& window : windows) {
    primitive.transposed_pad =
        std::max({*primitive.transposed_pad, window.pad_before, window.pad_after});
  }
  const Shape outputs = transposed_lengths(call, lengths, windows);

  // A pad that is wider than the kernel has left no padding to take away, so it crops the result.
  Shape crop_before(kLeadingAxes);
  Shape crop_after(kLeadingAxes);
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const Window& window = windows[i];
    const int64_t before = window.extent() - 1 - window.pad_before;
    const int64_t after = outputs[i] + window.pad_before - (lengths[i] - 1) * window.stride - 1;
    primitive.windows.push_back({window.kernel, 1, window.dilation, std::max<int64_t>(before, 0),
                                 std::max<int64_t>(after, 0)});
    primitive.spread.push_back(window.stride);
    crop_before.push_back(before);
    crop_after.push_back(after);
  }
  if (std::ranges::max(primitive.spread) == 1) primitive.spread.clear();
  const ValueId filters = transposed_filters(call, weights, primitive.groups);
  count_macs(call, x, weights);
  const ValueId y = call.emit(primitive, {x, filters, call.optional_input(2), kNoValue});
  return cropped(call, y, crop_before, crop_after);
}

ValueId matrix_input(Context& call, std::size_t position, bool transpose) {
  const ValueId matrix = call.input(position);
  if (call.rank(matrix) != 2) {
    throw Error("", fmt::format("input {} ({}) must be a matrix; flatten it first", position + 1,
                                describe(call.shape(matrix))));
  }
  return transpose ? call.emit(Transpose{{1, 0}}, {matrix}) : matrix;
}

// alpha · product + beta · c, rounded once.
ValueId scale_and_add(Context& call, ValueId product, float alpha, ValueId c, float beta) {
  const ElementType type = call.type(call.input(0));
  const Elementwise multiply{Function::multiply};
  if (c == kNoValue) return call.emit(multiply, {product, call.coefficient(alpha)}, type);

  const ValueId addend = beta == 1 ? c : call.emit_internal(multiply, {c, call.coefficient(beta)});
  const ValueId y =
      call.emit(Elementwise{Function::affine}, {product, call.coefficient(alpha), addend}, type);
  if (call.shape(y) == call.shape(product)) return y;
  throw Error("", fmt::format("C ({}) does not broadcast to the product ({})",
                              describe(call.shape(c)), describe(call.shape(product))));
}

/// A product without terms is 0 throughout, as its type stores that.
ValueId empty_sums(Context& call, const Product& product, const Shape& shape) {
  const auto zero = static_cast<double>(product.integer.output_zero_point);
  return filled(call, shape,
                Tensor::from_reals(product.type.value_or(call.type(product.input)), {}, {zero}));
}

ValueId gemm(Context& call) {
  const ValueId a = matrix_input(call, 0, call.flag("transA"));
  const ValueId weights = matrix_input(call, 1, !call.flag("transB"));
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  const ValueId stated = call.optional_input(2);
  const ValueId c = beta == 0 ? kNoValue : stated;  // As in BLAS, not even its NaNs count then.
  if (call.opset() < 7) call.allow("broadcast");

  const int64_t columns = call.shape(weights)[0];
  if (element_count(call.shape(weights)) == 0) {
    const ValueId zeros = multiply_matrices(call, {a, transposed(call, weights, {1, 0})});
    return scale_and_add(call, zeros, alpha, c, beta);
  }
  const bool c_is_bias = c != kNoValue && beta == 1 &&
                         (call.shape(c) == Shape{columns} || call.shape(c) == Shape{1, columns});
  ValueId y = kNoValue;
  if (alpha == 1 && (c == kNoValue || c_is_bias)) {
    y = call.emit(Conv{}, {a, weights, c_is_bias ? call.reshape(c, {columns}) : c, kNoValue});
  } else {
    const ValueId product = call.emit_internal(Conv{}, {a, weights, kNoValue, kNoValue});
    y = scale_and_add(call, product, alpha, c, beta);
  }
  count_macs(call, y, weights);
  return y;
}

Shape concatenated(Shape outer, const Shape& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

/// The sizes of [batch…, rows, depth] times [batch…, depth, columns].
struct ProductSizes {
  Shape batch;
  int64_t rows = 1;
  int64_t depth = 1;
  int64_t columns = 1;
};

// One right side serves the rows of the whole batch.
ValueId shared_product(Context& call, const Product& product, const ProductSizes& sizes) {
  const ValueId rows =
      call.reshape(product.input, {element_count(sizes.batch) * sizes.rows, sizes.depth});
  const ValueId weights =
      transposed(call, call.reshape(product.weights, {sizes.depth, sizes.columns}), {1, 0});
  return call.emit(Conv{.integer = product.integer}, {rows, weights, kNoValue, kNoValue},
                   product.type);
}

template <class T>
std::vector<T> repeated(const std::vector<T>& list, int64_t times) {
  std::vector<T> all;
  for (int64_t i = 0; i < times && !list.empty(); ++i)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

// Each matrix of the batch is a group of one Conv.
ValueId grouped_product(Context& call, const Product& product, const ProductSizes& sizes) {
  const int64_t groups = element_count(sizes.batch);
  const int64_t row_axis = std::ssize(sizes.batch);
  const Shape batch_axes = first_positions(row_axis);
  ValueId a = expanded(call, product.input, concatenated(sizes.batch, {1, 1}));
  a = transposed(call, a, concatenated(concatenated({row_axis}, batch_axes), {row_axis + 1}));
  ValueId b = expanded(call, product.weights, concatenated(sizes.batch, {1, 1}));
  b = transposed(call, b, concatenated(batch_axes, {row_axis + 1, row_axis}));
  const ValueId rows = call.reshape(a, {sizes.rows, groups * sizes.depth});
  const ValueId weights = call.reshape(b, {groups * sizes.columns, sizes.depth});
  Conv primitive{.groups = groups, .integer = product.integer};
  primitive.integer.scales = repeated(product.integer.scales, groups);
  primitive.integer.multipliers = repeated(product.integer.multipliers, groups);
  primitive.integer.weight_zero_points = repeated(product.integer.weight_zero_points, groups);
  const ValueId y = call.emit(primitive, {rows, weights, kNoValue, kNoValue}, product.type);
  return transposed(call, call.reshape(y, {sizes.rows, groups, sizes.columns}), {1, 0, 2});
}

// The engine multiplies no integers wider than 8 bits, so the vector unit does. It takes outer
// products too, which have no sums, and which make the angles of position embeddings.
ValueId vector_product(Context& call, const Product& product, const ProductSizes& sizes) {
  Shape right = call.shape(product.weights);
  right.insert(right.end() - 2, 1);
  const ValueId terms =
      mapped(call, Function::multiply,
             {call.reshape(product.input, concatenated(call.shape(product.input), {1})),
              call.reshape(product.weights, right)});
  if (sizes.depth == 1) return terms;
  const int64_t depth_axis = std::ssize(sizes.batch) + 1;
  return call.emit(reduction_over(call.shape(terms), {depth_axis}, Reduction::sum), {terms});
}

ValueId mat_mul(Context& call) { return multiply_matrices(call, {call.input(0), call.input(1)}); }

}  // namespace

Conv read_conv(Context& call, const Product& product) {
  const Shape lengths = spatial_sizes(call.shape(product.input), "input");
  check_ranks(call, product.input, product.weights);
  const Shape kernel = spatial_sizes(call.shape(product.weights), "weights");
  Conv primitive{.windows = read_windows(call, lengths, kernel), .integer = product.integer};
  primitive.groups = call.integer("group", 1);
  primitive.auto_pad = read_auto_pad(call);
  return primitive;
}

ValueId convolve(Context& call, const Product& product, ValueId bias) {
  const ValueId y = call.emit(read_conv(call, product),
                              {product.input, product.weights, bias, kNoValue}, product.type);
  if (product.counts) count_macs(call, y, product.weights);
  return y;
}

ValueId multiply_matrices(Context& call, const Product& product) {
  const Shape left = call.shape(product.input);
  const Shape right = call.shape(product.weights);
  // A vector is a row on the left and a column on the right, and that axis is not in the result.
  const Shape a_shape = left.size() == 1 ? concatenated({1}, left) : left;
  const Shape b_shape = right.size() == 1 ? concatenated(right, {1}) : right;
  if (left.empty() || right.empty() || a_shape.back() != b_shape.end()[-2]) {
    throw Error("", fmt::format("{} cannot be multiplied by {}", describe(left), describe(right)));
  }
  const Shape b_batch(b_shape.begin(), b_shape.end() - 2);
  const ProductSizes sizes{broadcast({a_shape.begin(), a_shape.end() - 2}, b_batch),
                           a_shape.end()[-2], a_shape.back(), b_shape.back()};
  Shape shape = sizes.batch;
  if (left.size() > 1) shape.push_back(sizes.rows);
  if (right.size() > 1) shape.push_back(sizes.columns);
  if (sizes.depth == 0 || element_count(shape) == 0) return empty_sums(call, product, shape);

  const Product matrices{call.reshape(product.input, a_shape),
                         call.reshape(product.weights, b_shape), product.type, product.integer};
  const bool is_real = is_float(call.type(product.input));
  const bool is_on_engine = product.type.has_value() || (is_real && sizes.depth != 1);
  const ValueId y = !is_on_engine                 ? vector_product(call, matrices, sizes)
                    : element_count(b_batch) == 1 ? shared_product(call, matrices, sizes)
                                                  : grouped_product(call, matrices, sizes);
  if (product.counts && (is_on_engine || is_real))
    call.add_macs(saturating_mul(element_count(shape), sizes.depth));
  return call.reshape(y, shape);
}

std::vector<Operator> product_operators() {
  return {
      {"Conv", "1 to 3 spatial axes, with groups, dilation, any pads and every auto_pad", conv},
      {"ConvTranspose", "A Conv for each phase of the output; with output_padding and output_shape",
       conv_transpose},
      {"Gemm", "alpha · A · B + beta · C, with transposes and a broadcast C", gemm},
      {"MatMul", "Vectors, matrices and broadcast batches; either side may be computed", mat_mul},
  };
}

}  // namespace stridesim::graph
