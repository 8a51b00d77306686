#include "models/datapath/kernels.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "base/error.hpp"

// Highway's other targets do not fuse MulAdd, so they would change values.
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/datapath/kernels.cpp"
#include <hwy/foreach_target.h>
// This comes after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stridesim::models::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
using Tag = hn::ScalableTag<Word>;
template <class Word>
using Vector = hn::Vec<Tag<Word>>;

constexpr int64_t kLanes = hn::MaxLanes(Tag<float>{});
constexpr int64_t kVectorBytes = kLanes * kWordBytes;

template <class Word>
HWY_INLINE Vector<Word> load(const std::byte* from) {
  Vector<Word> vector;
  std::memcpy(&vector.raw, from, kVectorBytes);
  return vector;
}

template <class V>
HWY_INLINE void store(V vector, std::byte* to) {
  std::memcpy(to, &vector.raw, kVectorBytes);
}

template <class Word>
HWY_INLINE Vector<Word> broadcast(const std::byte* from) {
  Word word{};
  std::memcpy(&word, from, kWordBytes);
  return hn::Set(Tag<Word>{}, word);
}

HWY_INLINE Vector<std::uint32_t> multiply_add(Vector<std::uint32_t> x, Vector<std::uint32_t> w,
                                              Vector<std::uint32_t> sum) {
  return hn::Add(hn::Mul(x, w), sum);
}

HWY_INLINE Vector<float> multiply_add(Vector<float> x, Vector<float> w, Vector<float> sum) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Tag<float>{}, std::fma(x.raw, w.raw, sum.raw));
#else
  return hn::MulAdd(x, w, sum);
#endif
}

HWY_INLINE void widen_halves(const std::byte* from, std::byte* to) {
#if HWY_TARGET == HWY_SCALAR
  convert(from, ElementType::fp16, to, ElementType::fp32, 1);
#else
  hn::Vec<hn::Rebind<hwy::float16_t, Tag<float>>> halves;
  std::memcpy(&halves.raw, from, sizeof halves.raw);
  store(hn::PromoteTo(Tag<float>{}, halves), to);
#endif
}

template <class Stored, int Vectors>
void pack(const Panel& original, std::byte* words) {
  const Panel panel = original;  // Stores of bytes could alias the original.
  for (int64_t step = 0; step < panel.steps; ++step) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v, words += kVectorBytes) {
      const std::byte* from = panel.weights + step * panel.pitch + v * kLanes * sizeof(Stored);
      if constexpr (std::is_same_v<Stored, float>) {
        store(load<float>(from), words);
      } else if constexpr (std::is_same_v<Stored, hwy::float16_t>) {
        widen_halves(from, words);
      } else {
        const Tag<std::int32_t> wide;
        const hn::Rebind<Stored, Tag<std::int32_t>> narrow;
        const auto bytes = hn::LoadU(narrow, reinterpret_cast<const Stored*>(from));
        const auto zero_points = hn::LoadU(wide, panel.zero_points + v * kLanes);
        store(hn::Sub(hn::PromoteTo(wide, bytes), zero_points), words);
      }
    }
  }
}

// The chains of Pixels × Vectors stay in registers, which needs every inner loop unrolled.
template <class Word, bool PerLane, int Pixels, int Vectors>
void advance_tile(const Sweep& sweep, int64_t first_pixel) {
  std::byte* const memory = sweep.sums + first_pixel * sweep.sums_pitch;
  const int64_t pitch = sweep.sums_pitch;
  std::array<const std::byte*, Pixels> inputs;
  std::array<std::array<Vector<Word>, Vectors>, Pixels> sums;
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
    inputs[p] = sweep.inputs + sweep.pixel_offsets[first_pixel + p] * kWordBytes;
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      sums[p][v] = sweep.accumulate ? load<Word>(memory + p * pitch + v * kVectorBytes)
                                    : hn::Zero(Tag<Word>{});
    }
  }
  const std::byte* weights = sweep.weights;
  for (const int64_t offset : sweep.step_offsets) {
#pragma GCC unroll 8
    for (int p = 0; p < Pixels; ++p) {
      const std::byte* input = inputs[p] + offset * kWordBytes;
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const auto x = PerLane ? load<Word>(input + v * kVectorBytes) : broadcast<Word>(input);
        sums[p][v] = multiply_add(x, load<Word>(weights + v * kVectorBytes), sums[p][v]);
      }
    }
    weights += Vectors * kVectorBytes;
  }
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) store(sums[p][v], memory + p * pitch + v * kVectorBytes);
  }
}

// Covers the pixels from `pixel` on with tiles of `Pixels`, and the rest with smaller ones.
template <class Word, bool PerLane, int Pixels, int Vectors>
void advance_from(const Sweep& sweep, int64_t pixel) {
  const int64_t end = std::ssize(sweep.pixel_offsets);
  for (; pixel + Pixels <= end; pixel += Pixels) {
    advance_tile<Word, PerLane, Pixels, Vectors>(sweep, pixel);
  }
  if constexpr (Pixels > 1) {
    advance_from<Word, PerLane, (Pixels > 2 ? Pixels - 2 : 1), Vectors>(sweep, pixel);
  }
}

template <class Word, bool PerLane, int Pixels, int Vectors>
void advance(const Sweep& sweep) {
  advance_from<Word, PerLane, Pixels, Vectors>(sweep, 0);
}

template <class Stored, class Word>
Kernel kernel_of(TileForm form) {
  // Integer products need a register of their own before they are added.
  constexpr int kPixels = std::is_same_v<Word, float> ? 6 : 4;
  if (form == TileForm::single) return {8 * kLanes, pack<Stored, 8>, advance<Word, false, 1, 8>};
  return {2 * kLanes, pack<Stored, 2>,
          form == TileForm::shared ? advance<Word, false, kPixels, 2> : advance<Word, true, 4, 2>};
}

Kernel kernel_for(ElementType weight_type, TileForm form) {
  switch (weight_type) {
    case ElementType::fp16: return kernel_of<hwy::float16_t, float>(form);
    case ElementType::fp32: return kernel_of<float, float>(form);
    case ElementType::int8: return kernel_of<std::int8_t, std::uint32_t>(form);
    case ElementType::uint8: return kernel_of<std::uint8_t, std::uint32_t>(form);
    default: throw InternalFault("the conv engine multiplies fp16, fp32, int8 and uint8 only");
  }
}

}  // namespace
}  // namespace stridesim::models::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stridesim::models {

const std::vector<Simd>& supported_simds() {
  static const std::vector<Simd> simds = [] {
    const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
    std::vector<Simd> found;
    if ((targets & HWY_AVX3) != 0) found.push_back(Simd::avx512);
    if ((targets & HWY_AVX2) != 0) found.push_back(Simd::avx2);
    found.push_back(Simd::portable);
    return found;
  }();
  return simds;
}

Kernel kernel_for([[maybe_unused]] Simd simd, ElementType weight_type, TileForm form) {
#if HWY_TARGETS & HWY_AVX3
  if (simd == Simd::avx512) return N_AVX3::kernel_for(weight_type, form);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (simd == Simd::avx2) return N_AVX2::kernel_for(weight_type, form);
#endif
  return N_SCALAR::kernel_for(weight_type, form);
}

}  // namespace stridesim::models
#endif
