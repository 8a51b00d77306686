#include "models/datapath/kernels/variants.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include <array>
#include <cstring>

// Marking single functions keeps these instructions out of inline code that other files share.
#define STRIDESIM_VNNI [[gnu::target("avx512f,avx512bw,avx512vnni")]]

// One instruction adds four products of a uint8 and an int8 to each lane, and wraps. The inputs
// keep their zero point z, since Σ (x − z)·w = Σ x·w − z·Σ w.
namespace stridesim::models {
namespace {

using Words [[gnu::vector_size(64)]] = std::int32_t;

constexpr int64_t kLanes = sizeof(Words) / kWordBytes;
constexpr int kTileVectors = 2;
constexpr int64_t kMostSteps = 512;  // They usually pack into 16 KiB.

/// A word for each lane of a tile. A class, since std::array would lose the vector attribute.
struct Vector {
  Words words;
};
using Row = std::array<Vector, kTileVectors>;

STRIDESIM_VNNI Words add_products(Words inputs, Words weights, Words sums) {
  return Words(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
}

STRIDESIM_VNNI Words broadcast(const std::byte* from) {
  std::int32_t word = 0;
  std::memcpy(&word, from, kWordBytes);
  return Words(_mm512_set1_epi32(word));
}

// The first row of `packed` is −z·Σ w, and a row for each step follows.
template <int Pixels>
STRIDESIM_VNNI void advance_tile(const std::byte* packed, const PanelPass& pass,
                                 int64_t first_pixel) {
  const Row* weights = reinterpret_cast<const Row*>(packed);
  std::byte* const memory = pass.sums + first_pixel * pass.sums_pitch;
  const int64_t pitch = pass.sums_pitch;
  std::array<const std::byte*, Pixels> inputs;
  std::array<Row, Pixels> sums;
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
    inputs[p] = pass.inputs + pass.pixel_offsets[first_pixel + p];
    for (int v = 0; v < kTileVectors; ++v) {
      const __m512i held = pass.accumulate
                               ? _mm512_loadu_si512(memory + p * pitch + v * sizeof(Words))
                               : _mm512_setzero_si512();
      sums[p][v].words = Words(_mm512_add_epi32(held, __m512i((*weights)[v].words)));
    }
  }
  for (const int64_t offset : pass.step_offsets) {
    ++weights;
#pragma GCC unroll 8
    for (int p = 0; p < Pixels; ++p) {
      const Words x = broadcast(inputs[p] + offset);
      for (int v = 0; v < kTileVectors; ++v) {
        sums[p][v].words = add_products(x, (*weights)[v].words, sums[p][v].words);
      }
    }
  }
#pragma GCC unroll 8
  for (int p = 0; p < Pixels; ++p) {
    for (int v = 0; v < kTileVectors; ++v) {
      _mm512_storeu_si512(memory + p * pitch + v * sizeof(Words), __m512i(sums[p][v].words));
    }
  }
}

constexpr std::array<Tile, 8> kTiles = {advance_tile<1>, advance_tile<2>, advance_tile<3>,
                                        advance_tile<4>, advance_tile<5>, advance_tile<6>,
                                        advance_tile<7>, advance_tile<8>};

// Gives each lane its weights of up to four steps, and zeros for the rest.
STRIDESIM_VNNI Words interleave(const std::byte* weights, int64_t pitch, int64_t steps) {
  __m512i rows = _mm512_setzero_si512();
  for (int64_t step = 0; step < steps; ++step) {
    const __m128i row = _mm_loadu_si128(reinterpret_cast<const __m128i_u*>(weights + step * pitch));
    rows = _mm512_mask_broadcast_i32x4(rows, 0xf << (4 * step), row);
  }
  // Two transposes of 4 × 4: of the words, then of the bytes in each quarter.
  const __m512i words = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const __m512i bytes = _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
  return Words(_mm512_shuffle_epi8(_mm512_maskz_permutexvar_epi32(0xffff, words, rows), bytes));
}

STRIDESIM_VNNI void multiply(const Panel& panel, const PanelPass& pass) {
  alignas(sizeof(Words)) std::array<Row, 1 + kMostSteps> packed;
  std::array<int64_t, kMostSteps> offsets;
  const Words ones = Words(_mm512_set1_epi8(1));
  Row totals{};
  std::size_t quads = 0;
  for (int64_t step = 0; step < std::ssize(pass.step_offsets); ++quads) {
    const int64_t steps = steps_in_word<TileForm::quads>(pass.step_offsets, step);
    for (int v = 0; v < kTileVectors; ++v) {
      const Words weights =
          interleave(panel.weights + step * panel.pitch + v * kLanes, panel.pitch, steps);
      packed[1 + quads][v].words = weights;
      totals[v].words = add_products(ones, weights, totals[v].words);
    }
    offsets[quads] = pass.step_offsets[step];
    step += steps;
  }
  for (int v = 0; v < kTileVectors; ++v) {
    packed[0][v].words = totals[v].words * -pass.input_zero_point;
  }
  PanelPass by_quads = pass;
  by_quads.step_offsets = {offsets.data(), quads};
  cover_pixels(kTiles, reinterpret_cast<const std::byte*>(packed.data()), by_quads);
}

}  // namespace

Kernel vnni_kernel() { return {kTileVectors * kLanes, kMostSteps, multiply}; }

}  // namespace stridesim::models

#endif
