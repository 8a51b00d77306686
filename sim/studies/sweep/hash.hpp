#pragma once

#include "base/reads.hpp"

// 128-bit hashes, in hexadecimal.
namespace stridesim::studies::sweep {

std::string hash_of(std::string_view bytes);

/// Of all that `show` gives to its sink.
std::string hash_of_parts(const std::function<void(const ByteSink&)>& show);

}  // namespace stridesim::studies::sweep
