#include "models/datapath/drain.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include "models/datapath/values.hpp"

// Marking single functions keeps these instructions out of inline code that other files share.
#define STRIDESIM_AVX2 [[gnu::target("avx2,f16c")]]

namespace stridesim::models {
namespace {

using enum ElementType;

constexpr int64_t kAvx2Lanes = 8;

// NaN stays NaN, and a zero keeps its sign, because these instructions favour their second operand.
STRIDESIM_AVX2 __m256 within(Clamp bounds, __m256 values) {
  const __m256 raised = _mm256_max_ps(_mm256_set1_ps(bounds.low), values);
  return _mm256_min_ps(_mm256_set1_ps(bounds.high), raised);
}

// The vector of a packed row that starts at `column`.
template <ElementType Type>
STRIDESIM_AVX2 __m256 load(const std::byte* row, int64_t column) {
  const std::byte* from = row + column * bytes_of(Type);
  if constexpr (Type == fp16) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i_u*>(from)));
  } else if constexpr (Type == int8) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
  } else if constexpr (Type == uint8) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  } else {
    return _mm256_castsi256_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(from)));
  }
}

// 8-bit values must be whole and within the type's range.
template <ElementType Type>
STRIDESIM_AVX2 void store(__m256 values, std::byte* row, int64_t column) {
  std::byte* to = row + column * bytes_of(Type);
  if constexpr (Type == fp32) {
    _mm256_storeu_si256(reinterpret_cast<__m256i_u*>(to), _mm256_castps_si256(values));
  } else if constexpr (Type == fp16) {
    _mm_storeu_si128(reinterpret_cast<__m128i_u*>(to),
                     _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  } else {
    const __m256i words = _mm256_cvtps_epi32(values);
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si64(
        to, Type == int8 ? _mm_packs_epi16(shorts, shorts) : _mm_packus_epi16(shorts, shorts));
  }
}

// Where a row of each operand starts.
struct Avx2Row {
  const std::byte* sums = nullptr;
  const std::byte* bias = nullptr;
  const std::byte* scales = nullptr;
  const std::byte* residual = nullptr;
  std::byte* output = nullptr;
};

template <ElementType Output>
class VectorStage {
 public:
  VectorStage(const isa::Drain& drain, ConstBytes accumulators, Bytes sram)
      : accumulators_(accumulators.data()),
        sram_(sram.data()),
        has_bias_(drain.bias.has_value()),
        has_scales_(drain.scales.has_value()),
        has_residual_(drain.residual.has_value()),
        float_sums_(is_float(drain.accumulators.type)),
        zero_point_(static_cast<float>(drain.zero_point)),
        clamp_(stored_bounds(drain.clamp)),
        residual_clamp_(stored_bounds(drain.residual_clamp)) {}

  // A copy of the stage lets the compiler see that the stores change none of its settings.
  STRIDESIM_AVX2 static void run(VectorStage stage, std::span<const Patch> patches) {
    const int64_t columns = patches[kSums].columns;
    for (int64_t index = 0; index < patches[kSums].rows; ++index) {
      const Avx2Row row = stage.row_of(patches, index);
      for (int64_t column = 0; column < columns; column += kAvx2Lanes) {
        store<Output>(stage.result(row, column), row.output, column);
      }
    }
  }

 private:
  // As values of the output's type. For 8-bit types the clamp then saturates too.
  static Clamp stored_bounds(Clamp clamp) {
    std::array<float, 2> bounds = {clamp.low, clamp.high};
    round_to(Output, bounds.data(), 2);
    return {bounds[0], bounds[1]};
  }

  Avx2Row row_of(std::span<const Patch> patches, int64_t index) const {
    const auto at = [&](DrainSlot slot) {
      return patches[slot].address + index * patches[slot].row_pitch;
    };
    return {accumulators_ + at(kSums), sram_ + at(kBias), sram_ + at(kScales),
            sram_ + at(kResidual), sram_ + at(kOutput)};
  }

  STRIDESIM_AVX2 __m256 result(const Avx2Row& row, int64_t column) const {
    __m256 values = biased_sums(row, column);
    if (has_scales_) values = _mm256_mul_ps(values, load<fp32>(row.scales, column));
    if constexpr (!is_float(Output)) values = requantised(values);
    values = within(clamp_, rounded(values));
    if (!has_residual_) return values;
    values = _mm256_add_ps(values, load<Output>(row.residual, column));
    return within(residual_clamp_, rounded(values));
  }

  STRIDESIM_AVX2 __m256 biased_sums(const Avx2Row& row, int64_t column) const {
    const __m256 sums = load<fp32>(row.sums, column);
    if (float_sums_) {
      return has_bias_ ? _mm256_add_ps(sums, load<Output>(row.bias, column)) : sums;
    }
    const __m256i words = _mm256_castps_si256(sums);
    if (!has_bias_) return _mm256_cvtepi32_ps(words);
    const __m256i bias = _mm256_castps_si256(load<int32>(row.bias, column));
    if (!has_scales_) return _mm256_cvtepi32_ps(_mm256_add_epi32(words, bias));
    return _mm256_set_m128(
        exact_total(_mm256_extracti128_si256(words, 1), _mm256_extracti128_si256(bias, 1)),
        exact_total(_mm256_castsi256_si128(words), _mm256_castsi256_si128(bias)));
  }

  // Doubles hold the 33 bits.
  STRIDESIM_AVX2 static __m128 exact_total(__m128i sums, __m128i bias) {
    return _mm256_cvtpd_ps(_mm256_add_pd(_mm256_cvtepi32_pd(sums), _mm256_cvtepi32_pd(bias)));
  }

  // NaN gives 0.
  STRIDESIM_AVX2 __m256 requantised(__m256 values) const {
    const __m256 whole = _mm256_round_ps(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    return _mm256_and_ps(_mm256_add_ps(whole, _mm256_set1_ps(zero_point_)),
                         _mm256_cmp_ps(values, values, _CMP_ORD_Q));
  }

  STRIDESIM_AVX2 static __m256 rounded(__m256 values) {
    if constexpr (Output != fp16) return values;
    return _mm256_cvtph_ps(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  }

  const std::byte* accumulators_;
  std::byte* sram_;
  bool has_bias_;
  bool has_scales_;
  bool has_residual_;
  bool float_sums_;
  float zero_point_;
  Clamp clamp_;
  Clamp residual_clamp_;
};

template <ElementType Output>
void drain_as(const isa::Drain& drain, const Patches& patches, ConstBytes accumulators,
              Bytes sram) {
  const VectorStage<Output> stage(drain, accumulators, sram);
  patches.for_each([&](std::span<const Patch> patch) { VectorStage<Output>::run(stage, patch); });
}

}  // namespace

bool suits_avx2(const isa::Drain& drain) {
  return drain.shape.back() % kAvx2Lanes == 0 && drain.output.type != int32 &&
         drain.output.type != ElementType::bf16;
}

void drain_avx2(const isa::Drain& drain, const Patches& patches, ConstBytes accumulators,
                Bytes sram) {
  switch (drain.output.type) {
    case fp16: return drain_as<fp16>(drain, patches, accumulators, sram);
    case int8: return drain_as<int8>(drain, patches, accumulators, sram);
    case uint8: return drain_as<uint8>(drain, patches, accumulators, sram);
    default: return drain_as<fp32>(drain, patches, accumulators, sram);
  }
}

}  // namespace stridesim::models

#endif
