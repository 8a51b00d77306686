// GridSample: each output is a weighted sum of the pixels that a lookup finds around its point.

#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

enum class GridMode { linear, nearest, cubic, bilinear, bicubic };
constexpr auto names_of(GridMode /*tag*/) {
  return spelled("linear", "nearest", "cubic", "bilinear", "bicubic");
}

enum class GridPadding { zeros, border, reflection };
constexpr auto names_of(GridPadding /*tag*/) { return spelled("zeros", "border", "reflection"); }

/// Both are batch × points × taps.
struct GridTaps {
  ValueId positions;
  ValueId weights;
};

/// The taps' weights as polynomials in a point's fraction: a row for each power, from the highest.
std::vector<std::vector<double>> tap_polynomials(GridMode mode) {
  if (mode == GridMode::nearest) return {{0}, {1}};
  if (mode == GridMode::linear || mode == GridMode::bilinear) return {{-1, 1}, {1, 0}};
  constexpr double kA = -0.75;  // Keys's cubic convolution.
  return {{kA, kA + 2, -kA - 2, -kA},
          {-2 * kA, -kA - 3, 2 * kA + 3, kA},
          {kA, 0, -kA, 0},
          {0, 1, 0, 0}};
}

/// Brings the taps that lie outside an axis into it.
GridTaps padded_taps(Context& call, GridTaps taps, double length) {
  const GridPadding padding = call.choice("padding_mode", GridPadding::zeros);
  ValueId at = taps.positions;
  if (padding == GridPadding::reflection && length > 1) {
    const bool repeats_edge = !call.flag("align_corners");
    const double period = 2 * (repeats_edge ? length : length - 1);
    at = mapped_in_fp32(call, Function::modulo, {at, call.coefficient(period)});
    const ValueId back = mapped_in_fp32(call, Function::subtract,
                                        {call.coefficient(repeats_edge ? period - 1 : period), at});
    at = mapped_in_fp32(call, Function::minimum, {at, back});
  }
  at = call.emit_internal(Elementwise{Function::clamp, 0, static_cast<float>(length - 1)}, {at});
  if (padding == GridPadding::zeros) {
    const ValueId inside = mapped_in_fp32(call, Function::equal, {at, taps.positions});
    taps.weights = mapped_in_fp32(call, Function::multiply, {taps.weights, inside});
  }
  return {converted(call, at, ElementType::int64), taps.weights};
}

/// `coordinates` run from −1 to 1 along an axis of `length`.
GridTaps taps_along(Context& call, ValueId coordinates, double length) {
  const GridMode mode = call.choice("mode", GridMode::linear);
  const bool is_aligned = call.flag("align_corners");
  const ValueId shifted = mapped_in_fp32(call, Function::add, {coordinates, call.coefficient(1)});
  const ValueId point =
      mapped_in_fp32(call, Function::affine,
                     {shifted, call.coefficient((is_aligned ? length - 1 : length) / 2),
                      call.coefficient(is_aligned ? 0 : -0.5)});
  const ValueId pixel =
      mapped_in_fp32(call, mode == GridMode::nearest ? Function::round : Function::floor, {point});
  const ValueId fraction = mapped_in_fp32(call, Function::subtract, {point, pixel});
  const auto by_tap = [&](const std::vector<double>& row) {
    return call.coefficients({std::ssize(row)}, [row] { return row; });
  };
  const std::vector<std::vector<double>> powers = tap_polynomials(mode);
  ValueId weights = by_tap(powers[0]);
  for (std::size_t i = 1; i < powers.size(); ++i) {
    weights = mapped_in_fp32(call, Function::affine, {weights, fraction, by_tap(powers[i])});
  }
  std::vector<double> offsets(powers[0].size());
  std::iota(offsets.begin(), offsets.end(), offsets.size() == 4 ? -1 : 0);
  return padded_taps(call, {mapped_in_fp32(call, Function::add, {pixel, by_tap(offsets)}), weights},
                     length);
}

/// Every pair of a tap of `outer` and one of `inner`, whose axis has `length` positions.
GridTaps crossed_taps(Context& call, const GridTaps& outer, const GridTaps& inner, int64_t length) {
  const auto spread_at = [&](ValueId id, int64_t axis) {
    Shape shape = call.shape(id);
    shape.insert(shape.begin() + axis, 1);
    return call.reshape(id, shape);
  };
  const ValueId positions =
      mapped(call, Function::affine,
             {spread_at(outer.positions, 3), call.constant(Tensor::from_integers({}, {length})),
              spread_at(inner.positions, 2)});
  const ValueId weights = mapped_in_fp32(
      call, Function::multiply, {spread_at(outer.weights, 3), spread_at(inner.weights, 2)});
  const Shape pairs = call.shape(positions);
  const Shape shape{pairs[0], pairs[1], pairs[2] * pairs[3]};
  return {call.reshape(positions, shape), call.reshape(weights, shape)};
}

ValueId grid_sample(Context& call) {
  const ValueId x = call.input(0);
  const Shape shape = call.shape(x);
  Shape result = call.shape(call.input(1));
  const int64_t axes = call.rank(x) - 2;
  if (axes < 1 || result.size() != shape.size() || result[0] != shape[0] || result.back() != axes) {
    throw Error("", fmt::format("the grid ({}) does not fit the input ({})", describe(result),
                                describe(shape)));
  }
  const int64_t batch = shape[0];
  const int64_t points = element_count({result.begin() + 1, result.end() - 1});
  const ValueId grid = call.reshape(call.input(1), {batch, points, axes});
  GridTaps taps{counting(call, 0, 3, batch),
                call.coefficients({1, 1, 1}, [] { return std::vector{1.0}; })};
  for (int64_t axis = 0; axis < axes; ++axis) {  // A point's coordinates start with the last axis.
    const int64_t length = shape[2 + axis];
    const ValueId coordinates = part_of(call, grid, 2, axes - 1 - axis, 1);
    taps = crossed_taps(call, taps, taps_along(call, coordinates, static_cast<double>(length)),
                        length);
  }
  const int64_t pixels = element_count({shape.begin() + 2, shape.end()});
  const ValueId table = transposed(call, call.reshape(x, {batch, shape[1], pixels}), {0, 2, 1});
  const ValueId found =
      taken(call, call.reshape(table, {batch * pixels, shape[1]}), 0, taps.positions);
  const ValueId weights = call.reshape(taps.weights, {batch, points, call.shape(found)[2], 1});
  const ValueId terms = mapped_in_fp32(call, Function::multiply, {found, weights});
  const ValueId sums =
      call.emit(reduction_over(call.shape(terms), {2}, Reduction::sum), {terms}, call.type(x));
  result.pop_back();
  result.insert(result.begin() + 1, shape[1]);
  return call.reshape(transposed(call, sums, {0, 3, 1, 2}), result);
}

}  // namespace

std::vector<Operator> grid_sample_operators() {
  return {{"GridSample", "Nearest, linear or cubic, with every padding_mode, on any number of axes",
           grid_sample}};
}

}  // namespace stridesim::graph
