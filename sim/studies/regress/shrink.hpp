#pragma once

#include <functional>

#include "studies/regress/case.hpp"

namespace stridesim::studies::regress {

/// Simplifies a case one edit at a time, for as long as `still_fails` accepts some edit.
Case shrink(Case test, const std::function<bool(const Case&)>& still_fails);

}  // namespace stridesim::studies::regress
