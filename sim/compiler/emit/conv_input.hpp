#pragma once

#include "compiler/emit/assembler.hpp"
#include "compiler/steps/conv_problem.hpp"

namespace stridesim::compiler {

/// Where the engine finds an input tile, whose channels are adjacent.
struct InputLayout {
  int64_t address = 0;
  PerPixelAxis<int64_t> pitches{};
};

/// The input of some outputs and some taps of a Conv.
class InputTile {
 public:
  InputTile(const ConvProblem& problem, std::span<const Range> pixels, std::span<const Range> taps,
            Range channels, const PerPixelAxis<bool>& sliced);

  /// How the windows lie in the tile.
  const WindowTile& along(std::size_t axis) const { return windows_[axis]; }

  /// The tile where it lies, if the engine can read it there.
  std::optional<InputLayout> in_place() const;

  /// The tile packed in a buffer.
  InputLayout layout_at(int64_t sram_address) const;

  View buffered_at(int64_t sram_address) const;
  void fetch(Assembler& assembler, const View& buffer) const;

 private:
  Shape shape() const;
  void discard_gaps(Assembler& assembler, TileRead covered) const;

  const ConvProblem& problem_;
  PerPixelAxis<WindowTile> windows_;
  PerPixelAxis<int64_t> next_first_{};  ///< Where the next tile along each axis starts.
  Range channels_;
};

}  // namespace stridesim::compiler
