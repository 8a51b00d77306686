#include "models/datapath/kernels.hpp"

#include <algorithm>

#include "models/datapath/kernels/variants.hpp"

namespace stridesim::models {

TileForm form_for(Simd simd, const isa::Conv& conv, std::span<const std::int32_t> zero_points) {
  const auto lanes = [&](TileForm form) { return kernel_for(simd, conv.weight_type, form).lanes; };
  if (conv.groups > 1 && 2 * conv.filters < lanes(TileForm::shared)) return TileForm::per_lane;
  if (conv.pixels() == 1 && conv.filters >= lanes(TileForm::single)) return TileForm::single;
  if (is_float(conv.weight_type)) return TileForm::shared;

  const auto [least, most] = std::ranges::minmax(zero_points);
  const bool symmetric = conv.weight_type == ElementType::int8 && least == 0 && most == 0;
  if (symmetric && simd == Simd::avx512_vnni) return TileForm::quads;
  // The verifier has checked the input's zero point, but these are data and may be any int32.
  return least >= INT8_MIN && most <= UINT8_MAX ? TileForm::pairs : TileForm::shared;
}

Kernel kernel_for([[maybe_unused]] Simd simd, ElementType weight_type, TileForm form) {
#if defined(__x86_64__)
  if (form == TileForm::quads) return vnni_kernel();
  if (simd == Simd::avx2) return avx2_kernel(weight_type, form);
  if (simd != Simd::portable) return avx512_kernel(weight_type, form);
#endif
  return portable_kernel(weight_type, form);
}

}  // namespace stridesim::models
