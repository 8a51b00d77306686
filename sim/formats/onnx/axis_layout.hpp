#pragma once

#include <optional>
#include <vector>

#include "formats/onnx/tensor_nodes.hpp"
#include "graph/axis_rewrite.hpp"

namespace stridesim::formats {

/// Where one spatial axis's pixels and taps go, so that a single Conv node does a whole rewrite.
/// The input is laid out as [phases, parts, pixels]. The phases then join the batch, and the parts
/// the channels. Whatever needs the axis's length refuses if that is unknown.
class AxisLayout {
 public:
  /// `axis` is its place in the input, for messages.
  AxisLayout(const graph::AxisRewrite& rewrite, std::optional<int64_t> length, int64_t axis);

  /// For a Pad node in front.
  int64_t pad_before() const { return rewrite_.pad_before; }
  int64_t pad_after() const { return rewrite_.pad_after; }
  int64_t zero_taps() const { return rewrite_.zero_taps; }
  /// That of the written Conv.
  Window window() const;

  int64_t phases() const;
  int64_t parts() const { return std::ssize(parts_); }
  int64_t pixels() const;         ///< Of each part.
  int64_t phase_outputs() const;  ///< Of the longest phase.

  /// Of the padded input.
  Selection input(bool slice_has_steps) const;
  /// Of the result, once its phases are interleaved.
  Selection output(bool slice_has_steps) const;

  /// Whether the filters change by more than zeros at their end.
  bool moves_taps() const { return parts() > 1 || rewrite_.tap_spacing > 1; }
  /// Which of the source's `kernel` taps stands at this place. None stands for a zero.
  std::optional<int64_t> source_tap(int64_t part, int64_t tap, int64_t kernel) const;

 private:
  bool has_copies() const { return parts() > 1 || rewrite_.has_output_phases(); }
  int64_t sliced_length() const;
  int64_t outputs() const;

  graph::AxisRewrite rewrite_;
  std::optional<int64_t> length_;
  int64_t axis_;
  std::vector<TapPart> parts_;
  int64_t input_step_ = 1;
};

/// For each tap of the written filters, as [parts…, taps…], its place in the source's `kernel` in
/// row-major order. A zero has the place after the last.
Shape tap_places(const std::vector<AxisLayout>& axes, const Shape& kernel);

}  // namespace stridesim::formats
