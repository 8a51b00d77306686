#pragma once

#include "compiler/emit/group.hpp"
#include "compiler/steps/shares.hpp"

namespace stridesim::compiler {

/// Where a core's instructions go, and the buffers that it has.
struct CoreEmitter {
  Assembler assembler;
  BufferAllocator buffers;
};

/// The instructions of a step that several cores share. `places` has each spread tensor at the
/// address of the bytes that a core holds, and each core's buffers are ready to be placed.
void emit_split(std::span<CoreEmitter> cores, Shares& shares, const GroupMember& member,
                const Places& places);

}  // namespace stridesim::compiler
