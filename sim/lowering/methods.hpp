#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "isa/hardware/hardware.hpp"
#include "lowering/rewrites/inflate.hpp"
#include "lowering/rewrites/phase.hpp"
#include "lowering/rewrites/slice.hpp"
#include "lowering/rewrites/split.hpp"
#include "lowering/rewrites/subsample.hpp"
#include "stridesim/types.hpp"

// Every lowering of a Conv that the engine may not take as it is, described once.
namespace stridesim::lowering {

/// Changes one axis as far as it helps with stride > kernel or with the limits.
struct Rewrite {
  std::string_view name;
  void (*apply)(graph::AxisRewrite&, const WindowLimits&) = nullptr;
};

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
  std::optional<Rewrite> rewrite;  ///< None leaves the graph as it is.
  bool in_load = true;             ///< Its Pad and StrideSlice are done in the Conv's tile loads.
  bool is_for_limits = false;      ///< On an engine without limits, it does only what `fused` does.

  bool runs_on(const isa::Hardware& hardware) const { return !need || need->is_met(hardware); }
};

/// In the order in which `auto` prefers them.
inline constexpr std::array kMethods{
    Method{Lowering::none, "none", kNativeStrides},
    Method{Lowering::fused, "fused", {}, Rewrite{"slice", slice}},
    Method{Lowering::slice, "slice", {}, Rewrite{"slice", slice}, /*in_load=*/false},
    Method{Lowering::phase,
           "phase",
           {},
           Rewrite{"phase", phase},
           /*in_load=*/true,
           /*is_for_limits=*/true},
    Method{Lowering::split,
           "split",
           {},
           Rewrite{"split", split},
           /*in_load=*/true,
           /*is_for_limits=*/true},
    Method{Lowering::subsample, "subsample", {}, Rewrite{"subsample", subsample}},
    Method{Lowering::inflate, "inflate", {}, Rewrite{"inflate", inflate}},
};

/// These follow a method's own rewrite, in this order, and leave no axis that breaks a limit.
inline constexpr std::array kClosingRewrites{Rewrite{"slice", slice}, Rewrite{"phase", phase_taps},
                                             Rewrite{"split", split}};

/// Null for `automatic`, which is a choice among the methods.
constexpr const Method* find_method(Lowering id) {
  const auto* found = std::ranges::find(kMethods, id, &Method::id);
  return found == kMethods.end() ? nullptr : found;
}

}  // namespace stridesim::lowering
