#pragma once

#include <array>

#include "studies/values.hpp"

namespace stridesim::studies {

/// The first wrong element that a check found.
struct Mismatch {
  std::string variant;
  std::string against;  ///< "reference", "evaluator" or "source".
  std::string output;   ///< The tensor's name; empty for a step inside an operator.
  WrongElement element;
  std::string layer;  ///< Empty if every layer is right, and only the drift is too large.
  /// The shape and type that it has, and those that it should, if they and no element differ.
  std::optional<std::array<std::string, 2>> forms;
  std::string command;  ///< That repeats it, once the command line has said.
};

/// An element that shows an output of a run in `precision` to have drifted from the evaluator's: to
/// infinity or NaN, past `tolerance`, or, if there is none, far off as a whole. `error` is raised
/// to the output's.
std::optional<WrongElement> drifted_element(const Tensor& output, const Tensor& evaluated,
                                            std::string_view precision,
                                            std::optional<double> tolerance, double& error);

}  // namespace stridesim::studies
