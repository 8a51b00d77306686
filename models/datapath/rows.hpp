#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/datapath/datapath.hpp"

// Walks strided operands a few rows at a time, so that arithmetic sees only small packed buffers.
namespace stridesim::models {

inline constexpr int64_t kPatchElements = 1024;

/// Some rows of an operand: kPatchElements at the most.
struct Patch {
  int64_t address = 0;
  int64_t rows = 1;
  int64_t row_pitch = 0;
  int64_t columns = 1;
  int64_t column_pitch = 0;

  int64_t count() const { return rows * columns; }
  bool operator==(const Patch&) const = default;
};

/// Cuts the same shape of several operands into patches.
class Patches {
 public:
  using Visit = std::function<void(std::span<const Patch>)>;

  Patches(const Shape& shape, const std::vector<isa::Operand>& operands);

  /// Visits in row-major order, with a patch for each operand.
  void for_each(const Visit& visit) const;

 private:
  Shape outer_;  // The axes outside the rows and columns.
  int64_t rows_ = 1;
  int64_t columns_ = 1;
  std::vector<int64_t> addresses_;
  std::vector<Pitches> pitches_;
};

void copy_rows(int64_t rows, int64_t row_bytes, const std::byte* from, int64_t from_pitch,
               std::byte* to, int64_t to_pitch);

/// Whether a patch's elements follow one another in memory.
bool is_packed(const Patch& patch, ElementType type);

void gather(ConstBytes memory, const Patch& patch, ElementType type, std::byte* packed);
void scatter(const std::byte* packed, ElementType type, const Patch& patch, Bytes memory);

}  // namespace stridesim::models
