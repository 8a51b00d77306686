#pragma once

#include "base/names.hpp"

namespace stridesim::lowering {

/// How a Conv with stride > kernel is run. docs/transform.md describes each.
enum class Lowering { none, slice, fused, inflate, subsample, automatic };
constexpr auto names_of(Lowering /*tag*/) {
  return spelled("none", "slice", "fused", "inflate", "subsample", "auto");
}

/// `standard` is what the user gets without asking: float models in the hardware's first type.
enum class Precision { standard, fp16, fp32, int8, keep };
constexpr auto names_of(Precision /*tag*/) {
  return spelled("default", "fp16", "fp32", "int8", "keep");
}

}  // namespace stridesim::lowering
