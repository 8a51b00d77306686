#pragma once

#include <array>
#include <cstddef>

#include "models/rules/run_generator.hpp"

namespace stridesim::models {

/// Puts the bytes of a transfer's runs in the SRAM.
class RunWriter {
 public:
  explicit RunWriter(const isa::Transfer& transfer);

  /// A run of padding takes the fill value, and any other its bytes at `source`.
  void write(const Run& run, const std::byte* source, std::byte* sram) const;

 private:
  std::array<std::byte, sizeof(double)> fill_{};
  int64_t element_bytes_;
};

}  // namespace stridesim::models
