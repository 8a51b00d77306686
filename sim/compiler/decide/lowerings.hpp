#pragma once

#include "compiler/decide/pins.hpp"

namespace stridesim::compiler {

/// How a layer runs that needs a lowering.
struct StrideChoice {
  Lowering lowering = Lowering::none;
  schedule::Fetch fetch = schedule::Fetch::taps;  ///< Only a `skip` engine has others.

  bool operator==(const StrideChoice&) const = default;
};

/// For each such layer, by source.
using StrideChoices = std::map<int64_t, StrideChoice>;

/// Each choice in turn for all the layers that can take it, in the order of preference. With
/// `auto`, a layer may take any lowering that the hardware can run, unless it is pinned. One that
/// can take none gets the first, to be refused with its reasons.
std::vector<StrideChoices> uniform_choices(const graph::Graph& unlowered,
                                           const isa::Hardware& hardware, Lowering asked,
                                           const Pinned& pinned);

graph::Graph with_lowerings(graph::Graph unlowered, const StrideChoices& choices,
                            const isa::Hardware& hardware);

/// The outline of such a graph.
Outline with_fetches(Outline outline, const StrideChoices& choices);

}  // namespace stridesim::compiler
