// Convolution as a matrix product: the weights times a matrix with each window in a column.

#include <Eigen/Core>

#include <algorithm>

#include "base/strided.hpp"
#include "graph/quantization.hpp"
#include "graph/reference/kernels.hpp"
#include "graph/taps.hpp"

namespace stridesim::graph::reference {
namespace {

// Windows are unrolled a chunk at a time, so memory does not grow with kernel × image.
constexpr int64_t kChunkElements = int64_t{1} << 20;
constexpr int64_t kChunkWindows = 512;
constexpr int64_t kPadding = -1;

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Shape spatial(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

/// Consecutive windows, and where each lies in channel 0.
struct Chunk {
  Matrix<int64_t> sources;       ///< Taps × windows: an offset into the input, or kPadding.
  std::vector<int64_t> targets;  ///< For each window, an offset into the result.
};

int64_t offset_in_plane(const Conv& conv, const Shape& lengths, const Shape& pixel,
                        const Shape& tap) {
  int64_t offset = 0;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const int64_t position = tap_position(conv.kept_windows(axis), pixel[axis], tap[axis]);
    if (position < 0 || position >= lengths[axis]) return kPadding;
    offset = offset * lengths[axis] + position;
  }
  return offset;
}

// Windows are numbered through the whole batch.
Chunk locate(const Conv& conv, const Operands& operands, int64_t first, int64_t count) {
  const Shape& input = operands.inputs[Conv::kInput]->shape();
  const Shape lengths = spatial(input);
  const Shape kernel = spatial(operands.inputs[Conv::kWeights]->shape());
  const Shape outputs = spatial(operands.shape);
  const int64_t pixels = element_count(outputs);
  const Pitches pitches = dense_pitches(outputs, 1);

  Chunk chunk{Matrix<int64_t>(element_count(kernel), count)};
  Shape pixel(kernel.size());
  Shape tap(kernel.size());
  for (int64_t column = 0; column < count; ++column) {
    const int64_t image = (first + column) / pixels;
    const int64_t place = (first + column) % pixels;
    for (std::size_t i = 0; i < pixel.size(); ++i) pixel[i] = place / pitches[i] % outputs[i];
    chunk.targets.push_back(image * operands.shape[1] * pixels + place);

    const int64_t image_start = image * input[1] * element_count(lengths);
    for (int64_t row = 0; row < chunk.sources.rows(); ++row, next_index(tap, kernel)) {
      const int64_t offset = offset_in_plane(conv, lengths, pixel, tap);
      chunk.sources(row, column) = offset == kPadding ? kPadding : image_start + offset;
    }
  }
  return chunk;
}

template <class T>
Matrix<T> unroll(const Chunk& chunk, const T* input, int64_t channels, int64_t plane) {
  Matrix<T> columns(channels * chunk.sources.rows(), chunk.sources.cols());
  T* to = columns.data();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const T* from = input + channel * plane;
    to = std::transform(chunk.sources.data(), chunk.sources.data() + chunk.sources.size(), to,
                        [=](int64_t offset) { return offset == kPadding ? T{0} : from[offset]; });
  }
  return columns;
}

template <class T>
Tensor sum_products(const Conv& conv, const Operands& operands) {
  const Array<T> input(*operands.inputs[Conv::kInput]);
  const Array<T> weights(*operands.inputs[Conv::kWeights]);
  const int64_t channels = weights.tensor().shape()[1];     // In one group.
  const int64_t filters = operands.shape[1] / conv.groups;  // In one group.
  const int64_t depth = weights.tensor().count() / operands.shape[1];
  const int64_t plane = element_count(spatial(input.tensor().shape()));
  const int64_t pixels = element_count(spatial(operands.shape));
  const int64_t windows = operands.shape[0] * pixels;
  const int64_t step = std::clamp<int64_t>(kChunkElements / depth, 1, kChunkWindows);

  Array<T> result(operands.shape);
  for (int64_t first = 0; first < windows; first += step) {
    const Chunk chunk = locate(conv, operands, first, std::min(step, windows - first));
    for (int64_t group = 0; group < conv.groups; ++group) {
      const Eigen::Map<const Matrix<T>> bank(weights.data() + group * filters * depth, filters,
                                             depth);
      const Matrix<T> sums =
          bank * unroll(chunk, input.data() + group * channels * plane, channels, plane);
      for (int64_t filter = 0; filter < filters; ++filter) {
        T* to = result.data() + (group * filters + filter) * pixels;
        for (int64_t i = 0; i < sums.cols(); ++i) to[chunk.targets[i]] = sums(filter, i);
      }
    }
  }
  return result.tensor();
}

// Doubles hold sums of integer products exactly, up to 2^53.
Tensor sums_of(const Conv& conv, Operands operands) {
  if (!is_8_bit(operands.inputs[Conv::kInput]->type())) {
    const bool single = is_float(operands.type) && operands.type != ElementType::fp64;
    return single ? sum_products<float>(conv, operands) : sum_products<double>(conv, operands);
  }
  const Tensor input = centred(*operands.inputs[Conv::kInput], {conv.integer.input_zero_point});
  const Tensor weights = centred(*operands.inputs[Conv::kWeights], conv.integer.weight_zero_points);
  operands.inputs = {&input, &weights};
  // They wrap, as the accumulators do.
  return sum_products<double>(conv, operands)
      .converted(ElementType::int64)
      .converted(ElementType::int32);
}

Tensor plus(const Tensor& x, const Tensor& y, ElementType type) {
  return compute(Elementwise{Function::add}, {{&x, &y}, x.shape(), type});
}

Tensor clamped(const Tensor& x, const Clamp& clamp, ElementType type) {
  if (clamp == Clamp{}) return x.converted(type);
  return compute(Elementwise{Function::clamp, clamp.low, clamp.high}, {{&x}, x.shape(), type});
}

Tensor looked_up(const Tensor& bytes, const Tensor& table) {
  Tensor result(table.type(), bytes.shape());
  std::transform(bytes.data(), bytes.data() + bytes.count(), result.data(),
                 [&](std::byte byte) { return table.data()[std::to_integer<int>(byte)]; });
  return result;
}

}  // namespace

Tensor compute(const Conv& conv, const Operands& operands) {
  const ElementType type = operands.type;
  Tensor input = *operands.inputs[Conv::kInput];
  if (!conv.spread.empty())
    input = spread_out(input, conv.spread, static_cast<double>(conv.integer.input_zero_point));
  Operands adjacent = operands;
  adjacent.inputs[Conv::kInput] = &input;
  Tensor sums = sums_of(conv, adjacent);
  if (const Tensor* bias = operands.inputs[Conv::kBias]) {
    Shape per_channel(operands.shape.size() - 1, 1);
    per_channel[0] = bias->count();
    sums = plus(sums, bias->reshaped(per_channel),
                conv.integer.scales.empty() ? sums.type() : ElementType::int64);
  }
  // The result is rounded before the residual is added, as it was between the source nodes.
  Tensor result = clamped(rescaled(sums, conv.integer, type), conv.clamp, type);
  if (const Tensor* residual = operands.inputs[Conv::kResidual]) {
    result = plus(result, *residual, type);
  }
  result = clamped(result, conv.residual_clamp, type);
  return conv.integer.table ? looked_up(result, conv.integer.table()) : result;
}

}  // namespace stridesim::graph::reference
