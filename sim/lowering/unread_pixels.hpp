#pragma once

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::lowering {

/// Where all the readers of an image take only every nth pixel, its producer makes just those, and
/// the readers take them all. The saving moves on to earlier layers where it can. A Conv
/// counts as such a reader only if the engine can run it.
void drop_unread_pixels(graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::lowering
