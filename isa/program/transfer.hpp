#pragma once

#include <vector>

#include "base/strided.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::isa {

/// The strided copies that move a transfer's source elements, padding left out: one for the
/// windows that lie wholly inside the source, and more for those that cross an edge.
std::vector<StridedCopy> descriptors(const Transfer& transfer);

/// The bytes that the transfer writes, padding included.
int64_t target_bytes(const Transfer& transfer);

/// The part of those that comes from the source.
int64_t source_bytes(const Transfer& transfer);

bool slices(const Transfer& transfer);

}  // namespace stridesim::isa
