#pragma once

#include <string>
#include <vector>

#include "graph/network.hpp"
#include "studies/run.hpp"

namespace stridesim::studies {

/// `unchecked` nodes read the result of a node that could not be built.
enum class Support { native, rewritten, folded, unsupported, unchecked };
constexpr auto names_of(Support /*tag*/) {
  return spelled("native", "rewritten", "folded", "unsupported", "unchecked");
}

/// A limit of the engine that a node's window passes.
struct BrokenLimit {
  isa::WindowLimit limit;
  int64_t value = 0;  ///< The largest along any axis.
  int64_t most = 0;
};

struct OpenLowering {
  Lowering lowering = Lowering::none;
  std::vector<std::string_view> rewrites;  ///< Those that change the node, in order.
};

struct NodeSupport {
  std::string name;
  std::string op;
  Support status = Support::native;
  std::vector<std::string> notes;         ///< How, into what, or every reason with its remedy.
  std::vector<OpenLowering> lowerings{};  ///< If it needs one.
  std::vector<BrokenLimit> broken_limits{};
};

struct SupportCheck {
  std::string workload;
  std::vector<NodeSupport> nodes;     ///< One for each source node, in order.
  std::vector<std::string> problems;  ///< Those that belong to no node.

  int64_t count(Support status) const;
  bool runs() const { return problems.empty() && count(Support::unsupported) == 0; }
};

/// What becomes of each node on the target. It searches for no schedule and simulates nothing,
/// unless there are pins: only compiling tells whether those hold.
SupportCheck check_support(const graph::Draft& draft, const Target& target);

}  // namespace stridesim::studies
