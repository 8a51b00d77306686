#pragma once

#include "compiler/decide/front.hpp"

namespace stridesim::compiler {

/// Tries a placed Conv's tiles, loop orders and slots. Refuses one whose smallest tile does not fit
/// the accumulators.
void search_conv(const ConvProblem& problem, const Machine& machine, Front& front);

/// The slots of a plan from the front, once its weights and lists have `spare_bytes` more to load
/// ahead into.
schedule::Slots with_spare_room(const Option& option, int64_t spare_bytes);

}  // namespace stridesim::compiler
