#pragma once

#include <vector>

#include "compiler/assembler.hpp"
#include "graph/primitives.hpp"

// Code for the steps that do not use the conv engine. Any operand may be in memory or in SRAM.
namespace stridesim::compiler {

/// On the vector unit. Inputs broadcast, and may be laid out unlike the output.
void emit_map(Assembler& assembler, const graph::Elementwise& step, const std::vector<View>& inputs,
              const View& output);

/// On the vector unit, with the input padded and sliced as it is fetched.
void emit_pool(Assembler& assembler, const graph::Pool& pool, const View& input,
               const View& output);

/// On the DMA and the slice and pad units: the taps of each window, side by side.
void emit_copy(Assembler& assembler, const std::vector<Window>& windows, float fill,
               const View& input, const View& output, isa::Role role);

/// On the DMA, or within SRAM on the pad unit.
void emit_copy(Assembler& assembler, const View& input, const View& output);

/// A copy for each stretch of evenly spaced indices.
void emit_gather(Assembler& assembler, const graph::Gather& gather, const View& input,
                 const View& output);

}  // namespace stridesim::compiler
