#pragma once

#include "isa/hardware/hardware.hpp"

// The estimate of a design's area. docs/estimates.md gives an overview.
namespace stridesim::isa {

enum class Block {
  base,
  array,
  accumulators,
  output_stage,
  vector,
  sram,
  dma,
  slice,
  pad,
  addresses,
  lines,
  decoder,
  interconnect,
  cache,
  memory
};
constexpr auto names_of(Block /*tag*/) {
  return spelled("base", "array", "accumulators", "output_stage", "vector", "sram", "dma", "slice",
                 "pad", "addresses", "lines", "decoder", "interconnect", "cache", "memory");
}

using Area = PerEnum<Block, double>;

/// In mm², at process.nm.
Area estimate_area(const Hardware& hardware);
double estimate_area_mm2(const Hardware& hardware);

/// One core's logic that is counted in NAND2 equivalents; 0 for a block that is absent.
struct Gates {
  double slice = 0;  ///< What it adds to the DMA.
  double pad = 0;
  double addresses = 0;
  double skip_fetch = 0;  ///< What it adds to the DMA.
  double window = 0;
  double decoder = 0;
  double sparse_selectors = 0;
};

Gates gates_of(const Hardware& hardware);

/// A multiplier has registers for an input, its weight, the next pass's weight, and a product that
/// is as wide as two of those.
inline double mac_register_bits(ElementType type) { return 5 * 8 * as_real(bytes_of(type)); }

/// Those of a lane of the vector unit or the output stage: two operands and a result, in fp32.
inline constexpr double kLaneRegisterBits = 3 * 32;

/// Those of the array, the lanes, the SRAM's ports and the link, in all the cores.
double register_bits(const Hardware& hardware);

/// The size of the SRAM's cells, against those with one port.
double cell_growth(const Hardware& hardware);

}  // namespace stridesim::isa
