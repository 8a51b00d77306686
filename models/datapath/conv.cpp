#include <algorithm>
#include <cstring>

#include "models/datapath/conv_input.hpp"
#include "models/datapath/kernels.hpp"
#include "models/datapath/rows.hpp"

namespace stridesim::models {
namespace {

// The inputs of this many pixels stay in the second-level cache while the panels pass by.
constexpr int64_t kBandPixels = 252;

struct Workspace {
  ConvInput input;
  ScratchBytes edge_weights;
  ScratchBytes edge_sums;
  std::vector<std::int32_t> zero_points;
};

// Some steps of the chains of some pixels and output channels.
struct Part {
  int64_t first_pixel = 0;
  int64_t pixels = 0;
  int64_t first_step = 0;
  int64_t steps = 0;
  int64_t first_output = 0;
  int64_t outputs = 0;
  int64_t first_input = 0;  // The first of their inputs within a pixel.
};

// The size of the fewest pieces of at most `most` that cover `total`, leaving no short last one.
int64_t even_share(int64_t total, int64_t most) { return ceil_div(total, ceil_div(total, most)); }

// One for each output channel, then zeros for a kernel's spare lanes.
void load_zero_points(const isa::Conv& conv, ConstBytes sram, std::vector<std::int32_t>& points) {
  const int64_t outputs = conv.groups * conv.filters;
  points.assign(outputs + kMostLanes, 0);
  if (!conv.weight_zero_points) return;
  std::memcpy(points.data(), sram.data() + *conv.weight_zero_points, outputs * kWordBytes);
}

// Cuts a Conv into panels. One that is narrower than the kernel drops the spare lanes.
class Multiplication {
 public:
  Multiplication(const isa::Conv& conv, ConstBytes sram, Bytes accumulators, Simd simd,
                 Workspace& workspace)
      : conv_(conv),
        sram_(sram),
        accumulators_(accumulators),
        work_(workspace),
        outputs_(conv.groups * conv.filters),
        form_(form_for(simd, conv, workspace.zero_points)),
        kernel_(kernel_for(simd, conv.weight_type, form_)) {}

  void run() {
    work_.input.load(conv_, sram_, form_);
    const int64_t pixels = conv_.pixels();
    const int64_t steps = conv_.taps() * conv_.channels;
    const int64_t band_pixels = even_share(pixels, kBandPixels);
    const int64_t panel_steps = even_share(steps, kernel_.most_steps);
    for (int64_t pixel = 0; pixel < pixels; pixel += band_pixels) {
      for (int64_t step = 0; step < steps; step += panel_steps) {
        advance_all_outputs({.first_pixel = pixel,
                             .pixels = std::min(band_pixels, pixels - pixel),
                             .first_step = step,
                             .steps = std::min(panel_steps, steps - step)});
      }
    }
  }

 private:
  void advance_all_outputs(Part part) {
    // Lanes with inputs of their own run across the groups.
    const bool per_lane = form_ == TileForm::per_lane;
    const int64_t width = per_lane ? outputs_ : conv_.filters;
    for (int64_t group = 0; group * width < outputs_; ++group) {
      for (int64_t lane = 0; lane < width; lane += kernel_.lanes) {
        part.first_output = group * width + lane;
        part.outputs = std::min(kernel_.lanes, width - lane);
        part.first_input = per_lane ? lane : group * conv_.channels;
        advance(part, panel_of(part));
      }
    }
  }

  Panel panel_of(const Part& part) {
    const int64_t bytes = bytes_of(conv_.weight_type);
    const int64_t first = part.first_step * outputs_ + part.first_output;
    Panel panel{.weights = sram_.data() + conv_.weights + first * bytes,
                .pitch = outputs_ * bytes,
                .zero_points = work_.zero_points.data() + part.first_output};
    // Spare lanes may read their neighbours' bytes, but nothing past the end of SRAM.
    const int64_t end = first + (part.steps - 1) * outputs_ + kernel_.lanes;
    if (conv_.weights + end * bytes > std::ssize(sram_)) {
      const int64_t pitch = kernel_.lanes * bytes;
      std::byte* padded = work_.edge_weights.reserve(part.steps * pitch);
      copy_rows(part.steps, part.outputs * bytes, panel.weights, panel.pitch, padded, pitch);
      panel.weights = padded;
      panel.pitch = pitch;
    }
    return panel;
  }

  void advance(const Part& part, const Panel& panel) {
    const int64_t first = part.first_pixel * outputs_ + part.first_output;
    std::byte* sums = accumulators_.data() + conv_.accumulators + first * kWordBytes;
    const int64_t pitch = outputs_ * kWordBytes;
    PanelPass pass{
        .inputs = work_.input.values() + part.first_input * input_bytes(form_),
        .input_zero_point = work_.input.zero_point(),
        .pixel_offsets = work_.input.pixel_offsets().subspan(part.first_pixel, part.pixels),
        .step_offsets = work_.input.step_offsets().subspan(part.first_step, part.steps),
        .sums = sums,
        .sums_pitch = pitch,
        .accumulate = conv_.accumulate || part.first_step > 0};
    if (part.outputs == kernel_.lanes) return kernel_.multiply(panel, pass);

    const int64_t used_bytes = part.outputs * kWordBytes;
    pass.sums_pitch = kernel_.lanes * kWordBytes;
    pass.sums = work_.edge_sums.reserve(part.pixels * pass.sums_pitch);
    if (pass.accumulate) {
      copy_rows(part.pixels, used_bytes, sums, pitch, pass.sums, pass.sums_pitch);
    }
    kernel_.multiply(panel, pass);
    copy_rows(part.pixels, used_bytes, pass.sums, pass.sums_pitch, sums, pitch);
  }

  const isa::Conv& conv_;
  ConstBytes sram_;
  Bytes accumulators_;
  Workspace& work_;
  int64_t outputs_;
  TileForm form_;
  Kernel kernel_;
};

}  // namespace

void execute(const isa::Conv& conv, ConstBytes sram, Bytes accumulators, Simd simd) {
  thread_local Workspace workspace;
  load_zero_points(conv, sram, workspace.zero_points);
  Multiplication(conv, sram, accumulators, simd, workspace).run();
}

void execute(const isa::Conv& conv, ConstBytes sram, Bytes accumulators) {
  execute(conv, sram, accumulators, supported_simds().front());
}

}  // namespace stridesim::models
