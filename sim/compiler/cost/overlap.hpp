#pragma once

#include <cmath>

// How soon a step can begin on the result of the step before. An image is taken as rows, which
// stand for all its outer axes.
namespace stridesim::compiler {

/// The part of its input that a step's first tile needs, from the first corner on.
struct FirstNeed {
  double rows = 1;    ///< As a share of them.
  double across = 1;  ///< As a share of a row.
};

/// A step writes its result in `passes` over the whole of it, each in `parts` from first to last.
struct Writing {
  double passes = 1;
  double parts = 1;
  double parts_across = 1;  ///< Of those, side by side.

  double tiles() const { return passes * parts; }

  /// The share of the step's work that is left once `need` is met.
  double left_after(const FirstNeed& need) const {
    const double parts_down = parts / parts_across;
    const double made = (std::ceil(need.rows * parts_down) - 1) * parts_across +
                        std::ceil(need.across * parts_across);
    return (1 - made / parts) / passes;
  }
};

}  // namespace stridesim::compiler
