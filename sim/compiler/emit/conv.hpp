#pragma once

#include "compiler/emit/buffer_allocator.hpp"
#include "compiler/steps/conv_tile.hpp"
#include "compiler/steps/work.hpp"

namespace stridesim::compiler {

/// A plan with bands first brings each band's whole input on chip.
void emit_conv(Assembler& assembler, BufferAllocator& buffers, const ConvWork& work,
               const ConvPlan& plan);

}  // namespace stridesim::compiler
