#pragma once

#include <set>

#include "graph/graph.hpp"
#include "studies/values.hpp"

// How far two right spellings of a network can differ in one tensor, when they agree in the shared
// tensors before it.
namespace stridesim::studies {

struct Slack {
  double share = 0;  ///< Of an element's scale: the usual drift of the coarsest type on the way.
  double step = 0;   ///< The largest quantisation step on the way, in the tensor's units.
  bool is_ranked = false;  ///< A sort lies on the way, in which near ties can swap.

  void widen(const Slack& other);
  bool is_none() const { return share == 0 && step == 0 && !is_ranked; }
};

/// What is asked of a quantised result that follows from exact operands in one step.
enum class Integers { within_a_step, exact };

/// By value. The `shared` ones are exact for their readers.
std::vector<Slack> slacks_in(const graph::Graph& graph, const std::set<graph::ValueId>& shared,
                             Integers integers);

struct Likeness {
  std::optional<WrongElement> wrong;  ///< The first, if the slack does not explain the difference.
  bool is_unrelated = false;          ///< Much of it is far off, as when one name has two meanings.
  bool has_wide_range = false;        ///< Its large elements could hide an error, as a mask's do.
};

/// Compares two tensors of one shape.
Likeness likeness(const Tensor& tensor, const Tensor& expected, const Slack& slack);

}  // namespace stridesim::studies
