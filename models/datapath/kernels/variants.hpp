#pragma once

#include "models/datapath/kernels.hpp"

// The kernels of each instruction set, and what they share. All but the first need x86-64.
namespace stridesim::models {

Kernel portable_kernel(ElementType weight_type, TileForm form);
Kernel avx2_kernel(ElementType weight_type, TileForm form);
Kernel avx512_kernel(ElementType weight_type, TileForm form);
Kernel vnni_kernel();

/// Advances the chains of a fixed number of pixels, which it holds in registers.
using Tile = void (*)(const std::byte* packed_weights, const PanelPass& pass, int64_t first_pixel);

/// Covers the pixels with the fewest tiles; `tiles[i]` takes i + 1 of them. The sizes are balanced,
/// since a small tile waits on its own chains.
inline void cover_pixels(std::span<const Tile> tiles, const std::byte* packed_weights,
                         const PanelPass& pass) {
  const int64_t pixels = std::ssize(pass.pixel_offsets);
  const int64_t count = ceil_div(pixels, std::ssize(tiles));
  const int64_t least = pixels / count;
  const int64_t larger = pixels % count;
  for (int64_t tile = 0, pixel = 0; tile < count; ++tile) {
    const int64_t size = least + (tile < larger ? 1 : 0);
    tiles[size - 1](packed_weights, pass, pixel);
    pixel += size;
  }
}

/// How many of the steps from `first` on read neighbouring inputs, up to a word of them.
template <TileForm Form>
int64_t steps_in_word(std::span<const int64_t> offsets, int64_t first) {
  constexpr int64_t kBytes = input_bytes(Form);
  int64_t count = 1;
  while (count < kWordBytes / kBytes && first + count < std::ssize(offsets) &&
         offsets[first + count] == offsets[first] + count * kBytes) {
    ++count;
  }
  return count;
}

}  // namespace stridesim::models
