#pragma once

#include "compiler/emit/tile_slots.hpp"
#include "compiler/steps/stream_tile.hpp"

// The instructions of the steps that do not use the conv engine.
namespace stridesim::compiler {

/// What one call is to emit, and with what.
struct StreamPart {
  const Region& region;
  std::span<const StreamTiling> tilings;
  std::span<TileSlots> slots;
};

void emit_stream(Assembler& assembler, const MapWork& work, const StreamPart& part);
void emit_stream(Assembler& assembler, const PoolWork& work, const StreamPart& part);
void emit_stream(Assembler& assembler, const CopyWork& work, const StreamPart& part);
void emit_stream(Assembler& assembler, const ResampleWork& work, const StreamPart& part);

// These two are never cut into regions.
void emit_stream(Assembler& assembler, const OverwriteWork& work, const StreamPart& part);
void emit_stream(Assembler& assembler, const LookupWork& work, const StreamPart& part);
void emit_stream(Assembler& assembler, const SortWork& work, const StreamPart& part);

}  // namespace stridesim::compiler
