#pragma once

#include <string>
#include <vector>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

// A comparison's verdict in words. The terminal and the page only lay these out.
namespace stridesim::report {

/// What the best lowering costs against one reference.
struct CostText {
  struct Part {
    std::string layers;
    std::string cost;
    bool differs = false;
  };

  std::string title;  ///< Says what the reference is.
  std::vector<Part> parts;
};

/// In reading order. A part that has nothing to say is empty.
struct VerdictText {
  std::string headline;
  std::string reason;  ///< Why the rewrite wins or is free, if it does or is.
  std::vector<std::string> mismatches;
  std::string values;
  std::string drift;  ///< The part of `values` that warns of a large drift, if there is one.
  std::string choice;
  std::vector<std::string> refusals;
  std::vector<CostText> costs;
  std::string silicon;
  std::string noise;
};

VerdictText verdict_text(const studies::Comparison& comparison, const studies::Verdict& verdict);

}  // namespace stridesim::report
