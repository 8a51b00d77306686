#include "base/element.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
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
    case ElementType::bf16: return action(Eigen::bfloat16{});
    case ElementType::int16: return action(std::int16_t{});
    case ElementType::uint16: return action(std::uint16_t{});
    case ElementType::uint32: return action(std::uint32_t{});
    case ElementType::uint64: return action(std::uint64_t{});
    case ElementType::int4:
    case ElementType::int8: return action(std::int8_t{});
    case ElementType::uint4:
    case ElementType::uint8: return action(std::uint8_t{});
    case ElementType::int32: return action(std::int32_t{});
    case ElementType::int64: return action(std::int64_t{});
    case ElementType::boolean: return action(bool{});
  }
}

template <class T>
constexpr bool kIsShortFloat = std::is_same_v<T, Eigen::half> || std::is_same_v<T, Eigen::bfloat16>;

template <class To, class From>
To converted(From value) {
  using Range = std::numeric_limits<To>;
  if constexpr (kIsShortFloat<From>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (kIsShortFloat<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<To> || std::is_same_v<To, bool> ||
                       std::is_integral_v<From>) {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an int8 is a number.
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

// The elements have been converted to 8 bits, and now lose the other four.
void narrow_to_4_bits(std::span<std::byte> elements, ElementType type, bool saturates) {
  const int low = type == ElementType::int4 ? -8 : 0;
  for (std::byte& element : elements) {
    const int value = low < 0 ? static_cast<std::int8_t>(element) : std::to_integer<int>(element);
    element = static_cast<std::byte>(saturates ? std::clamp(value, low, low + 15)
                                               : low + ((value - low) & 15));
  }
}

int value_bits(ElementType type) {
  if (type == ElementType::boolean) return 1;
  return (is_4_bit(type) ? 4 : 8 * static_cast<int>(bytes_of(type))) - (is_unsigned(type) ? 0 : 1);
}

constexpr float kPastFp16 = 65520;  // The least that rounds to infinity.

// On the bits, so that the loop vectorises: positive floats are ordered as integers are.
inline bool any_single_overflows(const std::byte* elements, int64_t count) {
  constexpr auto kFirstTooLarge = std::bit_cast<std::uint32_t>(kPastFp16);
  constexpr auto kInfinity = std::bit_cast<std::uint32_t>(std::numeric_limits<float>::infinity());
  std::uint32_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, elements + i * sizeof bits, sizeof bits);
    found |= (bits & 0x7fffffff) - kFirstTooLarge < kInfinity - kFirstTooLarge ? 1 : 0;
  }
  return found != 0;
}

// At -O2, GCC vectorises only a loop whose length it knows.
bool singles_overflow_fp16(const std::byte* elements, int64_t count) {
  constexpr int64_t kBlock = 256;
  for (; count >= kBlock; count -= kBlock, elements += kBlock * sizeof(float)) {
    if (any_single_overflows(elements, kBlock)) return true;
  }
  return any_single_overflows(elements, count);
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
  if (is_4_bit(to_type)) narrow_to_4_bits({to, to + count}, to_type, is_float(from_type));
}

double lowest_value(ElementType type) {
  if (is_float(type)) return -std::numeric_limits<double>::infinity();
  return is_unsigned(type) ? 0 : -std::ldexp(1, value_bits(type));
}

double highest_value(ElementType type) {
  if (is_float(type)) return std::numeric_limits<double>::infinity();
  return std::ldexp(1, value_bits(type)) - 1;
}

std::string fp16_overflow_text(std::string_view what) {
  return std::string(what) +
         " is too large for fp16, whose limit is 65,504; use --precision fp32, with "
         "fp32 in conv.types";
}

bool overflows_fp16(const std::byte* elements, ElementType type, int64_t count) {
  if (type == ElementType::fp32) return singles_overflow_fp16(elements, count);
  std::array<double, 256> values{};
  for (int64_t done = 0; done < count && type != ElementType::fp16; done += std::ssize(values)) {
    const int64_t length = std::min(std::ssize(values), count - done);
    convert(elements + done * bytes_of(type), type, reinterpret_cast<std::byte*>(values.data()),
            ElementType::fp64, length);
    const auto is_too_large = [](double x) { return std::isfinite(x) && std::abs(x) >= kPastFp16; };
    if (std::any_of(values.begin(), values.begin() + length, is_too_large)) return true;
  }
  return false;
}

}  // namespace stridesim
