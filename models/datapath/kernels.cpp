#include "models/datapath/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "base/error.hpp"

// Highway's other targets do not fuse MulAdd, so they would change values.
#define HWY_BROKEN_EMU128 1  // Makes HWY_SCALAR the fallback on every compiler.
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

// A packed panel is at most 16 KiB, to stay in the first-level cache while the pixels pass by.
constexpr int kTileVectors = 2;
constexpr int64_t kPackedSteps = 16384 / (kTileVectors * std::max<int64_t>(kVectorBytes, 32));

// Each step of a streamed panel is a row of its own, and prefetchers follow only a few rows.
constexpr int kStreamedVectors = 8;
constexpr int64_t kStreamedSteps = 8;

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

HWY_INLINE Vector<float> load_halves(const std::byte* from) {
#if HWY_TARGET == HWY_SCALAR
  std::array<std::byte, kWordBytes> word;
  convert(from, ElementType::fp16, word.data(), ElementType::fp32, 1);
  return load<float>(word.data());
#else
  hn::Vec<hn::Rebind<hwy::float16_t, Tag<float>>> halves;
  std::memcpy(&halves.raw, from, sizeof halves.raw);
  return hn::PromoteTo(Tag<float>{}, halves);
#endif
}

// Vector `v` of a panel's first step, as words.
template <class Stored, class Word>
HWY_INLINE Vector<Word> load_weights(const Panel& panel, int v) {
  const std::byte* from = panel.weights + v * kLanes * sizeof(Stored);
  if constexpr (std::is_same_v<Stored, Word>) {
    return load<Word>(from);
  } else if constexpr (std::is_same_v<Stored, hwy::float16_t>) {
    return load_halves(from);
  } else {
    const Tag<std::int32_t> wide;
    const hn::Rebind<Stored, Tag<std::int32_t>> narrow;
    const auto bytes = hn::LoadU(narrow, reinterpret_cast<const Stored*>(from));
    return hn::Sub(hn::BitCast(Tag<Word>{}, hn::PromoteTo(wide, bytes)),
                   hn::LoadU(Tag<Word>{}, panel.zero_points + v * kLanes));
  }
}

// The chains of Pixels × Vectors stay in registers, which needs every inner loop unrolled.
template <class Stored, class Word, bool PerLane, int Pixels, int Vectors>
HWY_INLINE void advance_tile(Panel panel, const Sweep& sweep, int64_t first_pixel) {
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
  for (const int64_t offset : sweep.step_offsets) {
#pragma GCC unroll 8
    for (int p = 0; p < Pixels; ++p) {
      const std::byte* input = inputs[p] + offset * kWordBytes;
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const auto x = PerLane ? load<Word>(input + v * kVectorBytes) : broadcast<Word>(input);
        sums[p][v] = multiply_add(x, load_weights<Stored, Word>(panel, v), sums[p][v]);
      }
    }
    panel.weights += panel.pitch;
  }
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) store(sums[p][v], memory + p * pitch + v * kVectorBytes);
  }
}

// Covers the pixels from `pixel` on with tiles of `Pixels`, and the rest with smaller ones.
template <class Word, bool PerLane, int Pixels>
HWY_NOINLINE void advance_from(int64_t pixel, const std::byte* packed, const Sweep& sweep) {
  const Panel panel{.weights = packed, .pitch = kTileVectors * kVectorBytes};
  for (; pixel + Pixels <= std::ssize(sweep.pixel_offsets); pixel += Pixels) {
    advance_tile<Word, Word, PerLane, Pixels, kTileVectors>(panel, sweep, pixel);
  }
  if constexpr (Pixels > 1) {
    advance_from<Word, PerLane, (Pixels > 2 ? Pixels - 2 : 1)>(pixel, packed, sweep);
  }
}

template <class Stored, class Word, bool PerLane>
void multiply_packed(const Panel& stored, const Sweep& sweep) {
  alignas(kVectorBytes) std::array<std::byte, kPackedSteps * kTileVectors * kVectorBytes> packed;
  Panel panel = stored;
  std::byte* to = packed.data();
  for (std::size_t step = 0; step < sweep.step_offsets.size(); ++step) {
    for (int v = 0; v < kTileVectors; ++v, to += kVectorBytes) {
      store(load_weights<Stored, Word>(panel, v), to);
    }
    panel.weights += panel.pitch;
  }
  // Six pixels fill AVX2's 16 registers. Integer products and per-lane inputs need more of them.
  constexpr int kPixels = std::is_same_v<Word, float> && !PerLane ? 6 : 4;
  advance_from<Word, PerLane, kPixels>(0, packed.data(), sweep);
}

// One pixel uses each weight once, so packing would not pay.
template <class Stored, class Word>
void multiply_streamed(const Panel& panel, const Sweep& sweep) {
  advance_tile<Stored, Word, false, 1, kStreamedVectors>(panel, sweep, 0);
}

template <class Stored, class Word>
Kernel kernel_of(TileForm form) {
  if (form == TileForm::single) {
    return {kStreamedVectors * kLanes, kStreamedSteps, multiply_streamed<Stored, Word>};
  }
  return {kTileVectors * kLanes, kPackedSteps,
          form == TileForm::per_lane ? multiply_packed<Stored, Word, true>
                                     : multiply_packed<Stored, Word, false>};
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
    std::vector<Simd> found;
    // Asking the compiler spares loading Highway's library, which spends 3 ms timing a clock.
#if HWY_TARGETS & HWY_AVX3
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      found.push_back(Simd::avx512);
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
      found.push_back(Simd::avx2);
    }
#endif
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
