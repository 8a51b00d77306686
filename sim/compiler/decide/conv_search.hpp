#pragma once

#include "compiler/decide/front.hpp"

namespace stridesim::compiler {

/// Tries a placed Conv's tiles, loop orders and slots. Refuses one whose smallest tile does not fit
/// the accumulators.
void search_conv(const ConvProblem& problem, schedule::Fetch fetch, const Machine& machine,
                 Front& front);

/// Gives what a Conv's plan leaves of `room_bytes` to its weights and lists, to load ahead into.
Filled filled_out(const Option& option, int64_t room_bytes, const Machine& machine);

}  // namespace stridesim::compiler
