#include "compiler/steps/describe_conv.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "lowering/stored_weights.hpp"

namespace stridesim::compiler {
namespace {

/// The Conv's window along a spatial axis, as it lies in the tensor that the loads read.
Window window_before_loads(const FusedConv& nodes, std::size_t axis) {
  Window window = std::get<graph::Conv>(nodes.conv->primitive).windows[axis];
  if (nodes.slice != nullptr) {
    const Window& slice =
        std::get<graph::StrideSlice>(nodes.slice->primitive).windows[graph::kLeadingAxes + axis];
    if (slice != Window{}) {
      ensure(window == Window{slice.kernel, slice.kernel}, "a fused slice does not suit its Conv");
      window = slice;
    }
  }
  if (nodes.pad != nullptr) {
    const auto& pad = std::get<graph::Pad>(nodes.pad->primitive);
    window.pad_before += pad.before[graph::kLeadingAxes + axis];
    window.pad_after += pad.after[graph::kLeadingAxes + axis];
  }
  return window;
}

Sampling sampling_of(const ConvProblem& problem, const FusedConv& nodes,
                     const isa::Hardware& hardware) {
  if (std::ranges::none_of(problem.windows, &Window::has_large_stride)) return Sampling::none;
  if (nodes.slice != nullptr) return Sampling::sliced;
  return hardware.conv_large_stride == isa::LargeStride::skip ? Sampling::skip : Sampling::dense;
}

/// With kernel 1, a stride is only a pitch. So the Conv reads the view that a Slice node would
/// give, and costs what that spelling does.
void turn_stride_into_pitch(ConvProblem& problem, std::size_t axis) {
  Window& window = problem.windows[axis];
  if (window.kernel > 1 || window.stride == 1) return;
  const int64_t outputs = problem.outputs[axis];
  const int64_t before = ceil_div(window.pad_before, window.stride);
  const int64_t first = before * window.stride - window.pad_before;
  const int64_t count =
      std::min(outputs - before, ceil_div(problem.input.shape[axis] - first, window.stride));
  if (count < 1) return;  // Every window lies in the padding.
  problem.input = problem.input.every(axis, first, window.stride, count);
  window = {.pad_before = before, .pad_after = outputs - before - count};
}

}  // namespace

graph::ValueId FusedConv::input() const {
  return (pad != nullptr ? pad : slice != nullptr ? slice : conv)->inputs[0];
}

FusedConv fuse_loads(const graph::Node& conv, std::span<const graph::Node> nodes) {
  FusedConv fused{&conv};
  for (auto node = nodes.rend() - (&conv - nodes.data()); node != nodes.rend(); ++node) {
    if (!node->in_load || node->output != fused.input()) continue;
    const bool pads = std::holds_alternative<graph::Pad>(node->primitive);
    ensure(fused.pad == nullptr && (pads || fused.slice == nullptr),
           "a load can only pad and then slice");
    (pads ? fused.pad : fused.slice) = &*node;
  }
  return fused;
}

ConvProblem describe_conv(const graph::Graph& graph, const FusedConv& nodes, const View& input,
                          const View& output, const isa::Hardware& hardware) {
  const auto& conv = std::get<graph::Conv>(nodes.conv->primitive);
  const graph::Value& weights = graph.values[nodes.conv->inputs[graph::Conv::kWeights]];
  ConvProblem problem{.input = pixel_view(input),
                      .output = pixel_view(output),
                      .weight_type = weights.type,
                      .groups = conv.groups,
                      .channels = weights.shape[1],
                      .filters = weights.shape[0] / conv.groups,
                      .fill = static_cast<float>(conv.integer.input_zero_point),
                      .input_zero_point = conv.integer.input_zero_point,
                      .output_zero_point = conv.integer.output_zero_point,
                      .clamp = conv.clamp,
                      .residual_clamp = conv.residual_clamp};
  for (std::size_t axis = 0; axis < conv.windows.size(); ++axis) {
    const std::size_t pixel_axis = kPixelAxes - conv.windows.size() + axis;
    problem.windows[pixel_axis] = window_before_loads(nodes, axis);
    if (!conv.parts.empty()) problem.parts[pixel_axis] = conv.parts[axis];
    if (!conv.keep_every.empty()) problem.keep_every[pixel_axis] = conv.keep_every[axis];
  }
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    problem.outputs[axis] = (problem.output.shape[axis] - 1) * problem.keep_every[axis] + 1;
  }
  problem.sparsity = lowering::sparsity_of(graph, *nodes.conv, hardware);
  problem.coding = lowering::coding_of(graph, *nodes.conv, hardware);
  problem.sampling = sampling_of(problem, nodes, hardware);
  if (nodes.pad != nullptr) problem.fill = std::get<graph::Pad>(nodes.pad->primitive).value;
  return problem;
}

std::vector<schedule::Fetch> fetches_of(const ConvProblem& problem) {
  using schedule::Fetch;
  if (problem.sampling != Sampling::skip) return {Fetch::taps};
  const bool rows_differ = problem.windows.back().has_large_stride() &&
                           std::ranges::count_if(problem.windows, &Window::has_large_stride) > 1;
  if (rows_differ) return {Fetch::taps, Fetch::rows, Fetch::all};
  return {Fetch::taps, Fetch::all};
}

ConvProblem with_fetch(ConvProblem problem, schedule::Fetch fetch) {
  if (fetch == schedule::Fetch::all) problem.sampling = Sampling::dense;
  problem.fetches_whole_rows = fetch == schedule::Fetch::rows;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    if (problem.samples(axis)) turn_stride_into_pitch(problem, axis);
  }
  if (std::ranges::none_of(problem.windows, &Window::has_large_stride)) {
    problem.sampling = Sampling::none;
  }
  return problem;
}

View pixel_view(const View& tensor) {
  return with_three_spatial_axes(tensor).transposed(channels_last(kPixelAxes + 1));
}

View with_three_spatial_axes(const View& tensor) {
  View view = tensor;
  const std::size_t missing = kPixelAxes + 1 - tensor.shape.size();
  view.shape.insert(view.shape.begin() + graph::kLeadingAxes, missing, 1);
  view.pitches.insert(view.pitches.begin() + graph::kLeadingAxes, missing, tensor.pitches[0]);
  return view;
}

}  // namespace stridesim::compiler
