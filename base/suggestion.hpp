#pragma once

#include <span>
#include <string>
#include <string_view>

namespace stridesim {

/// "; did you mean 'x'?" for the nearest of `known`, or nothing when none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace stridesim
