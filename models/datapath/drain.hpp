#pragma once

#include "models/datapath/rows.hpp"

// What the two forms of the output stage share. They give the same bits.
namespace stridesim::models {

/// The places of a Drain's operands among its patches.
enum DrainSlot : std::size_t { kSums, kOutput, kBias, kScales, kResidual };

/// Whether `drain_avx2` can do it: its channels fill whole vectors, and fp32 holds its output.
bool suits_avx2(const isa::Drain& drain);

/// The output stage in one pass through registers. Exists on x86-64 only.
void drain_avx2(const isa::Drain& drain, const Patches& patches, ConstBytes accumulators,
                Bytes sram);

}  // namespace stridesim::models
