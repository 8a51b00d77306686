#include "models/datapath/rows.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/strided.hpp"

namespace stridesim::models {
namespace {

// A constant size turns each copy into a move.
template <int64_t Size>
void copy_elements(int64_t count, const std::byte* from, int64_t from_pitch, std::byte* to,
                   int64_t to_pitch) {
  if (from_pitch == 0 && to_pitch == Size) {
    std::array<std::byte, Size> element;
    std::memcpy(element.data(), from, Size);
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * Size, element.data(), Size);
    return;
  }
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_pitch, from + i * from_pitch, Size);
}

Patch packed_like(const Patch& patch, ElementType type) {
  return {0, patch.rows, patch.columns * bytes_of(type), patch.columns, bytes_of(type)};
}

void copy_patch(const std::byte* from, const Patch& source, std::byte* to, const Patch& target,
                int64_t element_bytes) {
  from += source.address;
  to += target.address;
  if (source.column_pitch == element_bytes && target.column_pitch == element_bytes) {
    return copy_rows(source.rows, source.columns * element_bytes, from, source.row_pitch, to,
                     target.row_pitch);
  }
  for (int64_t row = 0; row < source.rows; ++row) {
    copy_rows(source.columns, element_bytes, from + row * source.row_pitch, source.column_pitch,
              to + row * target.row_pitch, target.column_pitch);
  }
}

}  // namespace

Patches::Patches(const Shape& shape, const std::vector<isa::Operand>& operands)
    : outer_{1, 1}, pitches_(operands.size(), Pitches{0, 0}) {
  for (const isa::Operand& operand : operands) addresses_.push_back(operand.address);
  // An axis joins the one outside it when every operand steps evenly across the two.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    bool joins = true;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      joins = joins && pitches_[i].back() == shape[axis] * operands[i].pitches[axis];
    }
    if (!joins) outer_.push_back(1);
    outer_.back() *= shape[axis];
    for (std::size_t i = 0; i < operands.size(); ++i) {
      pitches_[i].resize(outer_.size());
      pitches_[i].back() = operands[i].pitches[axis];
    }
  }
  columns_ = outer_.back();
  rows_ = outer_[outer_.size() - 2];
  outer_.resize(outer_.size() - 2);
}

void Patches::for_each(const Visit& visit) const {
  const int64_t width = std::min(columns_, kPatchElements);
  const int64_t height = kPatchElements / width;
  std::vector<Patch> patches(addresses_.size());
  std::vector<int64_t> index(outer_.size());
  do {
    for (int64_t row = 0; row < rows_; row += height) {
      for (int64_t column = 0; column < columns_; column += width) {
        for (std::size_t i = 0; i < patches.size(); ++i) {
          const Pitches& pitches = pitches_[i];
          Patch& patch = patches[i];
          patch = {addresses_[i], std::min(height, rows_ - row), pitches[outer_.size()],
                   std::min(width, columns_ - column), pitches.back()};
          patch.address += std::inner_product(index.begin(), index.end(), pitches.begin(),
                                              row * patch.row_pitch + column * patch.column_pitch);
        }
        visit(patches);
      }
    }
  } while (next_index(index, outer_));
}

void copy_rows(int64_t rows, int64_t row_bytes, const std::byte* from, int64_t from_pitch,
               std::byte* to, int64_t to_pitch) {
  if (from_pitch == row_bytes && to_pitch == row_bytes) {
    std::memcpy(to, from, rows * row_bytes);
    return;
  }
  switch (row_bytes) {
    case 1: return copy_elements<1>(rows, from, from_pitch, to, to_pitch);
    case 2: return copy_elements<2>(rows, from, from_pitch, to, to_pitch);
    case 4: return copy_elements<4>(rows, from, from_pitch, to, to_pitch);
    case 8: return copy_elements<8>(rows, from, from_pitch, to, to_pitch);
    default:
      for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
      }
  }
}

bool is_packed(const Patch& patch, ElementType type) {
  return patch.column_pitch == bytes_of(type) &&
         (patch.rows == 1 || patch.row_pitch == patch.columns * bytes_of(type));
}

void gather(ConstBytes memory, const Patch& patch, ElementType type, std::byte* packed) {
  copy_patch(memory.data(), patch, packed, packed_like(patch, type), bytes_of(type));
}

void scatter(const std::byte* packed, ElementType type, const Patch& patch, Bytes memory) {
  copy_patch(packed, packed_like(patch, type), memory.data(), patch, bytes_of(type));
}

}  // namespace stridesim::models
