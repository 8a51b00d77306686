#include "models/rules/lookup.hpp"

namespace stridesim::models {

std::vector<int64_t> row_shifts(const isa::Transfer& transfer, Mode mode,
                                std::span<const std::byte> sram) {
  if (!transfer.indices || mode != Mode::values) return {};
  const isa::Indices& indices = *transfer.indices;
  std::vector<int64_t> shifts(indices.count);
  for (int64_t turn = 0; turn < indices.count; ++turn) {
    int64_t index = 0;
    convert(&sram[indices.address + turn * indices.pitch], indices.type,
            reinterpret_cast<std::byte*>(&index), ElementType::int64, 1);
    const int64_t row = resolve_index(index, indices.rows);
    shifts[turn] = (row - indices.stand_in(turn)) * transfer.table_pitch();
  }
  return shifts;
}

}  // namespace stridesim::models
