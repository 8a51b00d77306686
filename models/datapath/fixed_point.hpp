#pragma once

#include "models/datapath/values.hpp"

// The integer-only arithmetic of the output stage and the vector unit.
namespace stridesim::models {

void execute_in_fixed_point(const isa::Drain& drain, ConstBytes accumulators, Bytes sram);
void execute_in_fixed_point(const isa::Map& map, Bytes sram);

/// Turns the sums of a fixed-point Reduce into its stored results.
void finish_in_fixed_point(const isa::Reduce& reduce, Values<int64_t>& sums, int64_t count);

}  // namespace stridesim::models
