#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

// Times that follow from shapes alone, to judge a schedule by.
namespace stridesim::runner {

/// A product as one untiled instruction.
isa::Conv conv_of(const isa::Product& product);

/// The time of so many bytes at the cache's port, or 0 without a cache.
int64_t cache_cycles(int64_t bytes, const isa::Hardware& hardware);

/// The time of `traffic` at the memory's peak bandwidth.
int64_t peak_memory_cycles(const isa::Traffic& traffic, const isa::Hardware& hardware);

/// The largest of a layer's array, vector and memory times. Reuse across layers can beat it.
int64_t roofline_cycles(const isa::Work& work, const isa::Hardware& hardware);

enum class Limit { none, array, vector, memory };
constexpr auto names_of(Limit /*tag*/) { return spelled("none", "array", "vector", "memory"); }

struct LowerBound {
  int64_t cycles = 0;
  Limit set_by = Limit::none;
};

/// The same three with only the traffic that no schedule avoids. A layer that overlaps its
/// neighbours can still be counted fewer cycles.
LowerBound lower_bound_of(const isa::Work& work, const isa::Hardware& hardware);

/// The largest of the same three for a whole network, whose tensors might all stay on chip.
/// No run is faster.
LowerBound lower_bound_of(const isa::Program& program, const isa::Hardware& hardware);

}  // namespace stridesim::runner
