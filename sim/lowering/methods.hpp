#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "graph/axis_rewrite.hpp"
#include "isa/hardware/hardware.hpp"
#include "stridesim/types.hpp"

// Every lowering of a Conv with stride > kernel, described once.
namespace stridesim::lowering {

/// A Pad takes over the padding. The slice packs each window's taps, so the Conv steps by its
/// kernel.
constexpr graph::AxisRewrite sliced(const Window& window) {
  const Window unpadded{window.kernel, window.stride, window.dilation};
  graph::AxisRewrite axis{
      .pad_before = window.pad_before, .pad_after = window.pad_after, .conv = unpadded};
  if (window.has_large_stride()) {
    axis.slice = unpadded;
    axis.conv = {.kernel = window.kernel, .stride = window.kernel};
  }
  return axis;
}

/// The kernel grows to the stride with zero taps, and the end padding makes room for them.
constexpr graph::AxisRewrite inflated(const Window& window) {
  const int64_t zero_taps = std::max<int64_t>(window.stride - window.kernel, 0);
  Window conv = window;
  conv.kernel += zero_taps;
  conv.pad_after += zero_taps * window.dilation;
  return {.zero_taps = zero_taps, .conv = conv};
}

/// The Conv runs at the largest legal divisor of its stride, and surplus outputs are dropped.
constexpr graph::AxisRewrite subsampled(const Window& window) {
  Window conv = window;
  conv.stride = std::min(window.stride, window.kernel);
  while (window.stride % conv.stride != 0) --conv.stride;
  return {.conv = conv, .keep_every = window.stride / conv.stride};
}

/// Something that not all hardware has.
struct Need {
  std::string_view key;
  bool (*is_met)(const isa::Hardware&) = nullptr;
  std::string_view refusal;  ///< With the remedy.
};

inline constexpr Need kNativeStrides{
    "conv.large_stride",
    [](const isa::Hardware& hardware) {
      return hardware.conv_large_stride != isa::LargeStride::none;
    },
    "its stride exceeds its kernel, which the engine cannot run; choose another --lowering, or "
    "--set conv.large_stride=dense"};

struct Method {
  Lowering id = Lowering::none;
  std::string_view name;
  std::optional<Need> need;
  graph::AxisRewrite (*rewrite)(const Window&) = nullptr;  ///< Null leaves the graph as it is.
  bool in_load = false;  ///< Its Pad and StrideSlice are done in the Conv's tile loads.

  bool runs_on(const isa::Hardware& hardware) const { return !need || need->is_met(hardware); }
};

/// In the order in which `auto` prefers them.
inline constexpr std::array kMethods{
    Method{Lowering::none, "none", kNativeStrides},
    Method{Lowering::fused, "fused", std::nullopt, sliced, /*in_load=*/true},
    Method{Lowering::slice, "slice", std::nullopt, sliced},
    Method{Lowering::subsample, "subsample", std::nullopt, subsampled},
    Method{Lowering::inflate, "inflate", std::nullopt, inflated},
};

/// Null for `automatic`, which is a choice among the methods.
constexpr const Method* find_method(Lowering id) {
  const auto* found = std::ranges::find(kMethods, id, &Method::id);
  return found == kMethods.end() ? nullptr : found;
}

}  // namespace stridesim::lowering
