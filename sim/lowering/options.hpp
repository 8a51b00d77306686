#pragma once

#include "base/names.hpp"
#include "lowering/methods.hpp"

// How options and results spell the choices that steer the passes.
namespace stridesim {

constexpr auto names_of(Lowering /*tag*/) {
  std::array<std::string_view, lowering::kMethods.size() + 1> names;
  names.fill("auto");
  for (const lowering::Method& method : lowering::kMethods) {
    names.at(static_cast<std::size_t>(method.id)) = method.name;
  }
  return names;
}

constexpr auto names_of(Precision /*tag*/) {
  return spelled("default", "fp16", "fp32", "int8", "keep", "bf16", "int16");
}

constexpr auto names_of(Objective /*tag*/) { return spelled("cycles", "energy"); }

}  // namespace stridesim
