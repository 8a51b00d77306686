#pragma once

#include <vector>

#include "models/datapath/datapath.hpp"

// The host's instruction sets. The choice among them changes no value.
namespace stridesim::models {

enum class Simd { avx512_vnni, avx512, avx2, portable };
constexpr auto names_of(Simd /*tag*/) {
  return spelled("avx512_vnni", "avx512", "avx2", "portable");
}

/// What this CPU can run, fastest first.
const std::vector<Simd>& supported_simds();

/// These take one of `supported_simds()`; those of datapath.hpp take the first.
void execute(const isa::Conv& conv, ConstBytes sram, Bytes accumulators, Simd simd);
void execute(const isa::Drain& drain, ConstBytes accumulators, Bytes sram, Simd simd);

}  // namespace stridesim::models
