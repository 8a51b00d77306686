#pragma once

#include "compiler/decide/estimate.hpp"
#include "compiler/decide/paths.hpp"

namespace stridesim::compiler {

/// The schedule that the choices of a path through the whole of an outline stand for.
Estimated read_path(const std::vector<const Choice*>& choices, const Outline& outline);

}  // namespace stridesim::compiler
