#include "isa/cost/weights.hpp"

#include <bit>

namespace stridesim::isa {

Sparsity sparsity_of(const Sparsity& own, int64_t channels, const Hardware& hardware) {
  if (!own.is_dense()) return own;
  return channels % hardware.weights_sparsity.block == 0 ? hardware.weights_sparsity : Sparsity{};
}

WeightCoding coding_of(ElementType type, const std::optional<QuantizedBits>& quantized,
                       const Sparsity& sparsity, const Hardware& hardware) {
  const int64_t raw_bits = 8 * bytes_of(type);
  const bool dequantizes =
      quantized && hardware.weights_dequantizer_lanes > 0 && quantized->total() < as_real(raw_bits);
  const QuantizedBits stored = dequantizes ? *quantized : QuantizedBits{raw_bits};
  if (!hardware.decodes_weights()) return {as_real(raw_bits) / stored.total(), dequantizes};
  const int64_t bits = std::min(stored.own, hardware.weights_bits.value_or(raw_bits));
  const auto place_bits =
      static_cast<int64_t>(std::bit_width(static_cast<std::uint64_t>(sparsity.block - 1)));
  const int64_t block_bits = std::min(sparsity.block * bits, sparsity.kept * (bits + place_bits));
  return {hardware.weights_compression * as_real(sparsity.block * raw_bits) /
              (as_real(block_bits) + as_real(sparsity.block) * stored.shared),
          dequantizes};
}

double expanded_bytes_per_cycle(ElementType type, bool dequantizes, const Hardware& hardware) {
  return dequantizes ? as_real(hardware.weights_dequantizer_lanes * bytes_of(type))
                     : hardware.weights_decoder_bytes_per_cycle;
}

}  // namespace stridesim::isa
