#pragma once

#include "isa/hardware/hardware.hpp"

// How constant weights are stored in memory.
namespace stridesim::isa {

/// The pattern of a layer's weights: its own, or else the hardware's if its channels suit that.
Sparsity sparsity_of(const Sparsity& own, int64_t channels, const Hardware& hardware);

/// How a layer's weights get from the memory to the type that the array multiplies.
struct WeightCoding {
  double compression = 1;  ///< Raw bytes for each stored byte.
  bool dequantizes = false;
};

/// `quantized` is how the model stores them, if not in `type`. A sparse layer stores each kept
/// weight with its place in the block.
WeightCoding coding_of(ElementType type, const std::optional<QuantizedBits>& quantized,
                       const Sparsity& sparsity, const Hardware& hardware);

/// The raw bytes that the decoder, or else the dequantiser, gives in a cycle.
double expanded_bytes_per_cycle(ElementType type, bool dequantizes, const Hardware& hardware);

/// Where compressed bytes lie, for the timing: raw address a is at a / compression, rounded down.
/// Fixed point keeps the two directions consistent.
class StoredAddresses {
 public:
  explicit StoredAddresses(double compression = 1)
      : share_(static_cast<int64_t>(static_cast<double>(kOne) / compression)) {}

  int64_t stored(int64_t raw) const { return raw * share_ / kOne; }

  /// The first raw address that is stored there or later.
  int64_t raw(int64_t stored) const { return ceil_div(stored * kOne, share_); }

  /// At least one.
  int64_t stored_bytes(int64_t raw_address, int64_t raw_bytes) const {
    return std::max<int64_t>(stored(raw_address + raw_bytes) - stored(raw_address), 1);
  }

 private:
  static constexpr int64_t kOne = 1 << 24;

  int64_t share_;
};

}  // namespace stridesim::isa
