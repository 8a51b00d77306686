#include "base/element.hpp"

#include <Eigen/Core>

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace stridesim {
namespace {

template <class Action>
void with_host_type(ElementType type, Action action) {
  switch (type) {
    case ElementType::fp16: return action(Eigen::half{});
    case ElementType::fp32: return action(float{});
    case ElementType::fp64: return action(double{});
    case ElementType::int8: return action(std::int8_t{});
    case ElementType::uint8: return action(std::uint8_t{});
    case ElementType::int32: return action(std::int32_t{});
    case ElementType::int64: return action(std::int64_t{});
    case ElementType::boolean: return action(bool{});
  }
}

template <class To, class From>
To converted(From value) {
  using Range = std::numeric_limits<To>;
  if constexpr (std::is_same_v<From, Eigen::half>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Eigen::half>) {
    return Eigen::half(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<To> || std::is_same_v<To, bool>) {
    return static_cast<To>(value);
  } else {
    const auto real = static_cast<double>(value);
    if (std::isnan(real)) return 0;
    if (real <= static_cast<double>(Range::min())) return Range::min();
    return real >= static_cast<double>(Range::max()) ? Range::max() : static_cast<To>(value);
  }
}

template <class From, class To>
void convert_each(const std::byte* from, std::byte* to, int64_t count) {
  // A file may hold any byte where a bool belongs.
  using Stored = std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From>;
  for (int64_t i = 0; i < count; ++i) {
    Stored value{};
    std::memcpy(static_cast<void*>(&value), from + i * sizeof(From), sizeof(From));
    const To result = converted<To>(static_cast<From>(value));
    std::memcpy(to + i * sizeof(To), &result, sizeof(To));
  }
}

#if defined(__x86_64__)
// Converts whole vectors between fp16 and fp32, and returns the number of elements done.
__attribute__((target("avx,f16c"))) int64_t convert_halves(const std::byte* from, std::byte* to,
                                                           int64_t count, bool widen) {
  constexpr int64_t kLanes = 8;
  const int64_t whole = count - count % kLanes;
  for (int64_t i = 0; widen && i < whole; i += kLanes) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + 2 * i));
    _mm256_storeu_ps(reinterpret_cast<float*>(to + 4 * i), _mm256_cvtph_ps(halves));
  }
  for (int64_t i = 0; !widen && i < whole; i += kLanes) {
    const __m256 singles = _mm256_loadu_ps(reinterpret_cast<const float*>(from + 4 * i));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + 2 * i),
                     _mm256_cvtps_ph(singles, _MM_FROUND_TO_NEAREST_INT));
  }
  return whole;
}
#endif

}  // namespace

void convert(const std::byte* from, ElementType from_type, std::byte* to, ElementType to_type,
             int64_t count) {
  if (count == 0) return;
  if (from_type == to_type) {
    std::memcpy(to, from, count * bytes_of(to_type));
    return;
  }
  int64_t done = 0;
#if defined(__x86_64__)
  // Every CPU with AVX2 has F16C.
  if (from_type <= ElementType::fp32 && to_type <= ElementType::fp32 &&
      __builtin_cpu_supports("avx2")) {
    done = convert_halves(from, to, count, to_type == ElementType::fp32);
  }
#endif
  if (done == count) return;
  with_host_type(from_type, [&]<class From>(From) {
    with_host_type(to_type, [&]<class To>(To) {
      convert_each<From, To>(from + done * sizeof(From), to + done * sizeof(To), count - done);
    });
  });
}

}  // namespace stridesim
