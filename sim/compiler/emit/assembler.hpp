#pragma once

#include <span>

#include "compiler/emit/program_writer.hpp"
#include "compiler/steps/view.hpp"
#include "isa/hardware/hardware.hpp"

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

/// Makes instructions from views.
class Assembler {
 public:
  Assembler(const isa::Hardware& hardware, ProgramWriter& writer, std::int32_t core = 0)
      : hardware_(hardware), writer_(writer), core_(core) {}

  const isa::Hardware& hardware() const { return hardware_; }
  ProgramWriter& writer() { return writer_; }
  isa::Program& program() { return writer_.program(); }

  void set_layer(int64_t layer) { layer_ = layer; }

  /// The address of the part that follows the one last used, with the accumulators in `parts`.
  int64_t next_accumulators(int64_t parts);

  /// Appends to the current layer.
  void emit(isa::Operation&& operation, isa::Role role = isa::Role::compute);

  /// The next instruction waits for all that `queue` has so far, even for what it does not use.
  void wait_for_all(isa::Queue queue);

  /// Brings part of a tensor, from memory or SRAM, to `target` in SRAM.
  void fetch(const View& source, const TileRead& read, const View& target, isa::Role role);

  /// Brings the rows that `indices` name to `target` in SRAM. `first_row` is the table's row 0.
  void look_up(const View& first_row, const View& target, const isa::Indices& indices);
  /// Puts a load on the weights' own queue, if they have one.
  void load_weights(isa::Transfer load);

  /// Reads part of a tensor in memory, and keeps nothing.
  void discard(const View& source, const TileRead& read);

  void store(const View& source, const View& target, isa::Role role);
  /// The same, further into a table by the rows that `indices` name.
  void store_at(const View& source, const View& target, const isa::Indices& indices);

 private:
  void transfer(isa::Route route, const View& source, const TileRead& read, const View& target,
                isa::Role role);
  void transfer_planes(isa::Route route, const View& source, const TileRead& read,
                       const View& target, isa::Role role);

  const isa::Hardware& hardware_;
  ProgramWriter& writer_;
  std::int32_t core_;
  int64_t layer_ = 0;
  isa::QueueCounts next_waits_;
  int64_t next_sum_ = 0;  ///< The end of the part of the accumulators that was last used.
};

}  // namespace stridesim::compiler
