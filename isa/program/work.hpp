#pragma once

#include <vector>

#include "base/element.hpp"
#include "base/sparsity.hpp"

// What a network asks of any schedule. It is kept as amounts and not as cycles, so that the
// yardsticks stay true when a compiled program runs on other hardware.
namespace stridesim::isa {

/// The shape of an untiled Conv, as far as the array's time depends on it.
struct Product {
  int64_t pixels = 1;
  int64_t groups = 1;
  int64_t channels = 1;  ///< Inputs of a group.
  int64_t filters = 1;   ///< Outputs of a group.
  int64_t tap_rows = 1;  ///< The kernel is this many rows of `row_taps`.
  int64_t row_taps = 1;  ///< Taps that can lie side by side in SRAM.
  ElementType type = ElementType::fp16;
  Sparsity sparsity;

  bool operator==(const Product&) const = default;
};

/// Tensors, once each. An input counts only the elements that are read.
struct Traffic {
  int64_t read_bytes = 0;
  int64_t write_bytes = 0;

  bool operator==(const Traffic&) const = default;
};

struct Work {
  std::vector<Product> products;
  int64_t vector_elements = 0;
  Traffic traffic;             ///< A layer's inputs, weights and outputs.
  int64_t off_chip_bytes = 0;  ///< The part of `traffic` that the program does not keep in SRAM.
  Traffic compulsory;  ///< The part that no schedule could: weights, and the network's inputs and
                       ///< outputs.

  bool operator==(const Work&) const = default;
};

}  // namespace stridesim::isa
