#include "compiler/emit/transpose.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

constexpr std::size_t kVectorBytes = 16;  // Every 64-bit CPU has these.

/// Transposes squares of one vector a side in registers, and the edges element by element.
template <class Element>
struct Transposer {
  static constexpr int64_t kSize = sizeof(Element);
  static constexpr int64_t kSide = kVectorBytes / kSize;
  using Vector [[gnu::vector_size(kVectorBytes)]] = Element;

  /// A class, since a template argument would lose the vector attribute.
  struct Line {
    Vector lanes;
  };
  using Square = std::array<Line, kSide>;

  const std::byte* source;
  int64_t rows;
  std::span<const int64_t> offsets;
  std::byte* target;

  void run() const {
    const int64_t columns = std::ssize(offsets);
    for (int64_t column = 0; column < columns; column += kSide) {
      for (int64_t row = 0; row < rows; row += kSide) {
        if (row + kSide <= rows && column + kSide <= columns) {
          square(row, column, std::make_index_sequence<kSide>());
        } else {
          edge(row, column);
        }
      }
    }
  }

  const std::byte* from(int64_t row, int64_t column) const {
    return source + (row * std::ssize(offsets) + column) * kSize;
  }
  std::byte* to(int64_t row, int64_t column) const {
    return target + offsets[column] + row * kSize;
  }

  template <std::size_t Half, std::size_t... Lane>
  static Line zip(Line a, Line b, std::index_sequence<Lane...> /*lanes*/) {
    return {__builtin_shufflevector(a.lanes, b.lanes,
                                    (Half * kSide / 2 + Lane / 2 + Lane % 2 * kSide)...)};
  }

  // Zipping each line with the one half a square below, log2(side) times over, is a transpose.
  template <std::size_t... Index>
  void square(int64_t row, int64_t column, std::index_sequence<Index...> indices) const {
    Square lines{};
    (std::memcpy(&lines[Index], from(row + Index, column), kVectorBytes), ...);
#pragma GCC unroll 4
    for (int64_t round = 1; round < kSide; round *= 2) {
      lines = Square{zip<Index % 2>(lines[Index / 2], lines[Index / 2 + kSide / 2], indices)...};
    }
    (std::memcpy(to(row, column + Index), &lines[Index], kVectorBytes), ...);
  }

  void edge(int64_t first_row, int64_t first_column) const {
    for (int64_t column = first_column;
         column < std::min(first_column + kSide, std::ssize(offsets)); ++column) {
      for (int64_t row = first_row; row < std::min(first_row + kSide, rows); ++row) {
        std::memcpy(to(row, column), from(row, column), kSize);
      }
    }
  }
};

}  // namespace

void transpose(const std::byte* source, int64_t rows, int64_t element_bytes,
               std::span<const int64_t> target_offsets, std::byte* target) {
  switch (element_bytes) {
    case 1: return Transposer<std::uint8_t>{source, rows, target_offsets, target}.run();
    case 2: return Transposer<std::uint16_t>{source, rows, target_offsets, target}.run();
    case 4: return Transposer<std::uint32_t>{source, rows, target_offsets, target}.run();
    default: throw InternalFault("weights have 1, 2 or 4 bytes");
  }
}

}  // namespace stridesim::compiler
