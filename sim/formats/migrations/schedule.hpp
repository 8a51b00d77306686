#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "graph/graph.hpp"
#include "schedule/schedule.hpp"

namespace stridesim::formats::migrations {

/// What a schedule's migration must ask the compiler, about the network and the hardware at hand.
struct CompilerQueries {
  std::function<graph::Graph()> lowered;
  std::function<std::vector<std::string>(const graph::Graph&)> layer_names;  ///< By source.
  std::function<std::optional<Error>(const schedule::Pins&)> refusal;        ///< None if they fit.
};

/// Turns pins of version 1 into those of version 2, and leaves any others as they are. Returns a
/// warning for each layer that is no longer pinned as the file says.
std::vector<std::string> upgrade_schedule(schedule::Pins& pins, const CompilerQueries& compiler);

}  // namespace stridesim::formats::migrations
