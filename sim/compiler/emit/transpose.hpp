#pragma once

#include <cstddef>
#include <span>

#include "base/integers.hpp"

namespace stridesim::compiler {

/// Transposes `rows` packed rows of target_offsets.size() elements, each of 1, 2 or 4 bytes. Column
/// k is written, packed, at target + target_offsets[k].
void transpose(const std::byte* source, int64_t rows, int64_t element_bytes,
               std::span<const int64_t> target_offsets, std::byte* target);

}  // namespace stridesim::compiler
