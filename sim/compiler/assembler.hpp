#pragma once

#include <functional>
#include <span>

#include "compiler/sram_allocator.hpp"
#include "compiler/view.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// The part of a tensor that a tile needs, which may reach into its padding.
struct TileRead {
  std::vector<AxisRead> axes;
  float fill = 0;
  bool native_skip = false;

  static TileRead of(std::span<const Range> box);
  static TileRead whole(const Shape& shape);

  Shape shape() const;

  /// The part of `source` itself, if the read neither slices nor pads.
  std::optional<View> in_place(const View& source) const;
};

/// The program so far, and the memory and SRAM that it has taken.
class Assembler {
 public:
  explicit Assembler(const isa::Hardware& hardware)
      : hardware_(hardware), sram_(hardware.sram_bytes) {}

  const isa::Hardware& hardware() const { return hardware_; }
  SramAllocator& sram() { return sram_; }
  isa::Program& program() { return program_; }

  /// Fresh memory. None is used twice, so the verifier can tell a result from stale bytes.
  int64_t allocate_memory(int64_t bytes);

  /// Memory that `fill` writes before the run.
  int64_t add_segment(int64_t bytes, std::function<void(std::span<std::byte>)> fill);

  /// Refuses a step of `count` tiles at once if the program cannot hold them.
  void expect_instructions(int64_t count) const;

  /// Appends to the latest layer.
  void emit(isa::Operation&& operation, isa::Role role = isa::Role::compute);

  /// Brings part of a tensor, from memory or SRAM, to `target` in SRAM.
  void fetch(const View& source, const TileRead& read, const View& target, isa::Role role);

  /// Brings `count` adjacent weights from memory to SRAM.
  void load_weights(int64_t source, int64_t target, ElementType type, int64_t count);

  /// Reads part of a tensor in memory, and keeps nothing.
  void discard(const View& source, const TileRead& read);

  void store(const View& source, const View& target, isa::Role role);

 private:
  void transfer(isa::Route route, const View& source, const TileRead& read, const View& target,
                isa::Role role);
  void transfer_planes(isa::Route route, const View& source, const TileRead& read,
                       const View& target, isa::Role role);

  const isa::Hardware& hardware_;
  SramAllocator sram_;
  isa::Program program_;
};

/// Refuses a step whose smallest tiles need more SRAM than there is.
[[noreturn]] void refuse_small_sram(int64_t needed_bytes, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
