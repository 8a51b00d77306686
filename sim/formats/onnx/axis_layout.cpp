#include "formats/onnx/axis_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace stridesim::formats {
namespace {

void require_few_indices(const Shape& counts, const std::string& what) {
  constexpr int64_t kIndexLimit = 1 << 24;
  if (element_count(counts) > kIndexLimit)
    throw Error("", fmt::format("{} is past the limit of {} indices", what, kIndexLimit));
}

Error unknown_length(int64_t axis, bool slice_would_do) {
  return {"", fmt::format("the size of its input's axis {} is unknown; export the model with "
                          "fixed sizes and run onnx.shape_inference on it{}",
                          axis, slice_would_do ? ", or use opset 10 or later" : "")};
}

int64_t require_windows(int64_t count, int64_t axis) {
  if (count < 1) throw Error("", fmt::format("no window fits its input's axis {}", axis));
  return count;
}

}  // namespace

AxisLayout::AxisLayout(const graph::AxisRewrite& rewrite, std::optional<int64_t> length,
                       int64_t axis)
    : rewrite_(rewrite), length_(length), axis_(axis), parts_{{.count = rewrite.conv.kernel}} {
  if (const auto& parts = rewrite.parts) {
    parts_ = parts->of(rewrite.conv.kernel);
    input_step_ = parts->window_of(rewrite.phase_window(), parts->most).input_step;
  }
  if (!has_copies() && input_step_ == 1) return;
  // Pixels move after the padding, so a Pad takes that over.
  rewrite_.pad_before += std::exchange(rewrite_.conv.pad_before, 0);
  rewrite_.pad_after += std::exchange(rewrite_.conv.pad_after, 0);
}

Window AxisLayout::window() const {
  Window window = rewrite_.engine_window();
  window.pad_before = rewrite_.conv.pad_before;
  window.pad_after = rewrite_.conv.pad_after;
  return window;
}

int64_t AxisLayout::sliced_length() const {
  if (!length_) throw unknown_length(axis_, /*slice_would_do=*/false);
  const Window& slice = rewrite_.slice;
  const int64_t windows = slice.outputs(pad_before() + *length_ + pad_after());
  return saturating_mul(require_windows(windows, axis_), slice.kernel);
}

int64_t AxisLayout::outputs() const {
  return require_windows(rewrite_.conv.outputs(sliced_length()), axis_);
}

int64_t AxisLayout::phases() const {
  return rewrite_.has_output_phases() ? std::min(rewrite_.output_phases, outputs()) : 1;
}

int64_t AxisLayout::phase_outputs() const { return ceil_div(outputs(), rewrite_.output_phases); }

int64_t AxisLayout::pixels() const {
  return has_copies() ? window().span(phase_outputs()) : ceil_div(sliced_length(), input_step_);
}

Selection AxisLayout::input(bool slice_has_steps) const {
  const Window& slice = rewrite_.slice;
  if (!has_copies() && slice.kernel == 1) {
    const int64_t step = slice.stride * input_step_;
    if (slice_has_steps || step == 1) return {.step = step};
    if (!length_) throw unknown_length(axis_, /*slice_would_do=*/true);
  }
  const int64_t count = pixels();
  require_few_indices({phases(), parts(), count}, fmt::format("axis {}", axis_));
  const Window& conv = rewrite_.conv;
  const int64_t step = input_step_ * (rewrite_.has_output_phases() ? conv.dilation : 1);
  const int64_t last = sliced_length() - 1;
  Selection selection;
  for (int64_t phase = 0; phase < phases(); ++phase) {
    for (const TapPart& part : parts_) {
      const int64_t first = phase * conv.stride + part.first * conv.dilation;
      for (int64_t pixel = 0; pixel < count; ++pixel) {
        // Only zero taps, and outputs that are cropped, read past the end.
        const int64_t at = std::min(first + pixel * step, last);
        selection.positions.push_back(at / slice.kernel * slice.stride +
                                      at % slice.kernel * slice.dilation);
      }
    }
  }
  return selection;
}

Selection AxisLayout::output(bool slice_has_steps) const {
  Selection selection{.step = rewrite_.keep_every};
  if (rewrite_.has_output_phases() && outputs() % phases() != 0) selection.end = outputs();
  if (slice_has_steps || selection.keeps_all()) return selection;
  if (!length_) throw unknown_length(axis_, /*slice_would_do=*/true);
  const int64_t end = outputs();
  require_few_indices({ceil_div(end, selection.step)}, fmt::format("axis {}", axis_));
  for (int64_t at = 0; at < end; at += selection.step) selection.positions.push_back(at);
  return selection;
}

std::optional<int64_t> AxisLayout::source_tap(int64_t part, int64_t tap, int64_t kernel) const {
  const int64_t grown = parts_[part].first + tap * parts_[part].step;
  const int64_t source = grown / rewrite_.tap_spacing;
  if (grown % rewrite_.tap_spacing != 0 || source >= kernel || tap >= parts_[part].count)
    return std::nullopt;
  return source;
}

Shape tap_places(const std::vector<AxisLayout>& axes, const Shape& kernel) {
  int64_t parts = 1;
  int64_t taps = 1;
  for (const AxisLayout& axis : axes) {
    parts = saturating_mul(parts, axis.parts());
    taps = saturating_mul(taps, axis.window().kernel);
  }
  require_few_indices({parts, taps}, "its kernel");
  const auto place_of = [&](int64_t part, int64_t tap) {
    int64_t place = 0;
    int64_t pitch = 1;
    for (std::size_t i = axes.size(); i-- > 0;) {
      const int64_t width = axes[i].window().kernel;
      const auto source = axes[i].source_tap(part % axes[i].parts(), tap % width, kernel[i]);
      if (!source) return element_count(kernel);
      place += *source * pitch;
      pitch *= kernel[i];
      part /= axes[i].parts();
      tap /= width;
    }
    return place;
  };
  Shape places;
  for (int64_t at = 0; at < parts * taps; ++at) places.push_back(place_of(at / taps, at % taps));
  return places;
}

}  // namespace stridesim::formats
