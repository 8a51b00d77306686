#include "models/datapath/simd.hpp"

namespace stridesim::models {
namespace {

// Asking the compiler spares loading Highway's library, which spends 3 ms timing a clock.
std::vector<Simd> detect() {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (avx512 && __builtin_cpu_supports("avx512vnni")) {
    return {Simd::avx512_vnni, Simd::avx512, Simd::avx2, Simd::portable};
  }
  if (avx512) return {Simd::avx512, Simd::avx2, Simd::portable};
  if (avx2) return {Simd::avx2, Simd::portable};
#endif
  return {Simd::portable};
}

}  // namespace

const std::vector<Simd>& supported_simds() {
  static const std::vector<Simd> simds = detect();
  return simds;
}

}  // namespace stridesim::models
