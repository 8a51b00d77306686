#pragma once

#include <string_view>
#include <vector>

#include "studies/regress/case.hpp"

namespace stridesim::studies::regress {

struct Kind {
  std::string_view group;
  std::string_view name;
  bool applies = false;
};

/// The coverage table's rows, and whether the case counts toward each. Every generated case gives
/// the same rows; a user's model gives those of the hardware alone.
std::vector<Kind> kinds_of(const Case& test);

}  // namespace stridesim::studies::regress
