#pragma once

#include <cstdint>

#include "base/reads.hpp"

namespace stridesim::studies::sweep {

std::uint64_t short_hash_of(std::string_view bytes);

/// 128 bits, in hexadecimal.
std::string hash_of(std::string_view bytes);

/// Of all that `show` gives to its sink.
std::string hash_of_parts(const std::function<void(const ByteSink&)>& show);

}  // namespace stridesim::studies::sweep
