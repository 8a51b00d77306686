#pragma once

#include "base/names.hpp"
#include "stridesim/types.hpp"

// How options and results spell the choices that steer the passes.
namespace stridesim {

constexpr auto names_of(Lowering /*tag*/) {
  return spelled("none", "slice", "fused", "inflate", "subsample", "auto");
}

constexpr auto names_of(Precision /*tag*/) {
  return spelled("default", "fp16", "fp32", "int8", "keep");
}

}  // namespace stridesim
