#if defined(__x86_64__)

#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "models/datapath/kernels/variants.hpp"

// Highway includes this file again for each target. Its narrower ones do not fuse MulAdd, so they
// would change values; the scalar one, which it insists on, is left empty.
#define HWY_BROKEN_EMU128 1
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/datapath/kernels/highway.cpp"
#include <hwy/foreach_target.h>
// This comes after foreach_target.h.
#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace stridesim::models::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
using Tag = hn::ScalableTag<Word>;
template <class Word>
using Vector = hn::Vec<Tag<Word>>;
using Integers = Vector<std::int32_t>;

template <class Stored>
using WordOf = std::conditional_t<std::is_integral_v<Stored>, std::int32_t, float>;

constexpr int64_t kLanes = hn::MaxLanes(Tag<float>{});
constexpr int64_t kVectorBytes = kLanes * kWordBytes;

// A packed panel is 16 KiB, to stay in the first-level cache while the pixels pass by.
constexpr int kTileVectors = 2;
constexpr int64_t kPackedPitch = kTileVectors * kVectorBytes;
constexpr int64_t kPackedSteps = 16384 / kPackedPitch;

// As many as the registers hold: AVX2 has 16, and on AVX-512 the pixels' addresses run out first.
constexpr int kTilePixels = HWY_TARGET == HWY_AVX3 ? 8 : 6;

constexpr int kStreamedVectors = 8;
constexpr int64_t kStreamedSteps = 8;
static_assert(kStreamedVectors * kLanes <= kMostLanes);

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

// Vector `v` of a step's weights, as words.
template <class Stored>
HWY_INLINE Vector<WordOf<Stored>> load_weights(const Panel& panel, int64_t step, int v) {
  const Tag<WordOf<Stored>> words;
  const std::byte* from = panel.weights + step * panel.pitch + v * kLanes * sizeof(Stored);
  if constexpr (sizeof(Stored) == kWordBytes) {
    return load<Stored>(from);
  } else if constexpr (std::is_integral_v<Stored>) {
    const auto bytes =
        hn::LoadU(hn::Rebind<Stored, Tag<float>>{}, reinterpret_cast<const Stored*>(from));
    return hn::Sub(hn::PromoteTo(words, bytes), hn::LoadU(words, panel.zero_points + v * kLanes));
  } else {
    hn::Vec<hn::Rebind<Stored, Tag<float>>> halves;
    std::memcpy(&halves.raw, from, sizeof halves.raw);
    return hn::PromoteTo(words, halves);
  }
}

// The ways to add a product to each lane's sum.
struct WordProduct {
  static HWY_INLINE Vector<float> add(Vector<float> x, Vector<float> w, Vector<float> sum) {
    return hn::MulAdd(x, w, sum);
  }
  static HWY_INLINE Integers add(Integers x, Integers w, Integers sum) {
    return hn::Add(hn::Mul(x, w), sum);
  }
};

// Each word is two int16, and both products are added. Unlike the 8-bit form it cannot saturate.
struct PairProduct {
  static HWY_INLINE Integers add(Integers x, Integers w, Integers sum) {
    const hn::DFromV<Integers> words;
    const hn::Repartition<std::int16_t, decltype(words)> halves;
    Integers rest = hn::Zero(words);
    sum = hn::ReorderWidenMulAccumulate(words, hn::BitCast(halves, x), hn::BitCast(halves, w), sum,
                                        rest);
    return hn::Add(sum, rest);
  }
};

// The chains of Pixels × Vectors stay in registers, which needs every inner loop unrolled.
template <class Stored, class Product, bool PerLane, int Pixels, int Vectors>
HWY_INLINE void advance_tile(Panel panel, const PanelPass& pass, int64_t first_pixel) {
  using Word = WordOf<Stored>;
  std::byte* const memory = pass.sums + first_pixel * pass.sums_pitch;
  const int64_t pitch = pass.sums_pitch;
  std::array<const std::byte*, Pixels> inputs;
  std::array<std::array<Vector<Word>, Vectors>, Pixels> sums;
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
    inputs[p] = pass.inputs + pass.pixel_offsets[first_pixel + p];
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      sums[p][v] = pass.accumulate ? load<Word>(memory + p * pitch + v * kVectorBytes)
                                   : hn::Zero(Tag<Word>{});
    }
  }
  for (const int64_t offset : pass.step_offsets) {
#pragma GCC unroll 8
    for (int p = 0; p < Pixels; ++p) {
      const std::byte* input = inputs[p] + offset;
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const auto x = PerLane ? load<Word>(input + v * kVectorBytes) : broadcast<Word>(input);
        sums[p][v] = Product::add(x, load_weights<Stored>(panel, 0, v), sums[p][v]);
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

template <class Word, class Product, bool PerLane, int Pixels>
void advance_packed(const std::byte* packed, const PanelPass& pass, int64_t first_pixel) {
  advance_tile<Word, Product, PerLane, Pixels, kTileVectors>({packed, kPackedPitch}, pass,
                                                             first_pixel);
}

template <class Word, class Product, bool PerLane, int... Index>
void advance_all(const std::byte* packed, const PanelPass& pass,
                 std::integer_sequence<int, Index...> /*sizes*/) {
  static constexpr std::array kTiles{Tile{advance_packed<Word, Product, PerLane, Index + 1>}...};
  cover_pixels(kTiles, packed, pass);
}

template <class Stored, bool PerLane>
void multiply_packed(const Panel& stored, const PanelPass& pass) {
  alignas(kVectorBytes) std::array<std::byte, kPackedSteps * kPackedPitch> packed;
  const Panel panel = stored;
  const int64_t steps = std::ssize(pass.step_offsets);
  for (int64_t step = 0; step < steps; ++step) {
    for (int v = 0; v < kTileVectors; ++v) {
      store(load_weights<Stored>(panel, step, v), &packed[step * kPackedPitch + v * kVectorBytes]);
    }
  }
  // Integer products and per-lane inputs need registers of their own.
  constexpr int kPixels = std::is_integral_v<Stored> || PerLane ? 4 : kTilePixels;
  advance_all<WordOf<Stored>, WordProduct, PerLane>(packed.data(), pass,
                                                    std::make_integer_sequence<int, kPixels>());
}

// Two steps whose inputs are neighbours become one. A step left alone is paired with zero weights.
template <class Stored>
void multiply_pairs(const Panel& stored, const PanelPass& pass) {
  alignas(kVectorBytes) std::array<std::byte, 2 * kPackedSteps * kPackedPitch> packed;
  std::array<int64_t, 2 * kPackedSteps> offsets;
  const Panel panel = stored;
  const std::span<const int64_t> steps = pass.step_offsets;
  const Tag<std::int32_t> words;
  std::size_t pairs = 0;
  for (int64_t step = 0; step < std::ssize(steps); ++pairs) {
    const bool both = steps_in_word<TileForm::pairs>(steps, step) == 2;
    for (int v = 0; v < kTileVectors; ++v) {
      const Integers low = load_weights<Stored>(panel, step, v);
      const Integers high = both ? load_weights<Stored>(panel, step + 1, v) : hn::Zero(words);
      store(hn::Or(hn::And(low, hn::Set(words, 0xffff)), hn::ShiftLeft<16>(high)),
            &packed[pairs * kPackedPitch + v * kVectorBytes]);
    }
    offsets[pairs] = steps[step];
    step += both ? 2 : 1;
  }
  PanelPass by_pairs = pass;
  by_pairs.step_offsets = {offsets.data(), pairs};
  advance_all<std::int32_t, PairProduct, false>(packed.data(), by_pairs,
                                                std::make_integer_sequence<int, kTilePixels>());
}

// One pixel uses each weight once, so packing would not pay. The time goes on waiting for the
// weights, whose rows are too many for the CPU to follow, so those of the next steps are asked for.
template <class Stored>
void multiply_streamed(const Panel& panel, const PanelPass& pass) {
  constexpr int64_t kLineBytes = 64;
  constexpr int64_t kRowBytes = kStreamedVectors * kLanes * sizeof(Stored);
  for (int64_t step = kStreamedSteps; step < 2 * kStreamedSteps; ++step) {
    for (int64_t line = 0; line < kRowBytes; line += kLineBytes) {
      __builtin_prefetch(panel.weights + step * panel.pitch + line);
    }
  }
  advance_tile<Stored, WordProduct, false, 1, kStreamedVectors>(panel, pass, 0);
}

template <class Stored>
Kernel kernel_of(TileForm form) {
  constexpr int64_t kTileLanes = kTileVectors * kLanes;
  if constexpr (std::is_integral_v<Stored>) {
    if (form == TileForm::pairs) {
      return {kTileLanes, 2 * kPackedSteps, multiply_pairs<Stored>};
    }
  }
  if (form == TileForm::single) {
    return {kStreamedVectors * kLanes, kStreamedSteps, multiply_streamed<Stored>};
  }
  if (form == TileForm::per_lane) return {kTileLanes, kPackedSteps, multiply_packed<Stored, true>};
  return {kTileLanes, kPackedSteps, multiply_packed<Stored, false>};
}

Kernel target_kernel(ElementType weight_type, TileForm form) {
  switch (weight_type) {
    case ElementType::fp16: return kernel_of<hwy::float16_t>(form);
    case ElementType::bf16: return kernel_of<hwy::bfloat16_t>(form);
    case ElementType::fp32: return kernel_of<float>(form);
    case ElementType::int8: return kernel_of<std::int8_t>(form);
    case ElementType::uint8: return kernel_of<std::uint8_t>(form);
    default: throw InternalFault("the conv engine has no kernel for this type");
  }
}

}  // namespace
}  // namespace stridesim::models::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace stridesim::models {

Kernel avx2_kernel(ElementType weight_type, TileForm form) {
  return N_AVX2::target_kernel(weight_type, form);
}

Kernel avx512_kernel(ElementType weight_type, TileForm form) {
  return N_AVX3::target_kernel(weight_type, form);
}

}  // namespace stridesim::models
#endif
#endif
