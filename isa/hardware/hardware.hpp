#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "base/element.hpp"
#include "base/integers.hpp"
#include "base/names.hpp"
#include "isa/hardware/dram_device.hpp"

namespace stridesim::isa {

enum class ArrayKind { dot_product, weight_stationary, output_stationary, input_stationary };
constexpr auto names_of(ArrayKind /*tag*/) {
  return spelled("dot-product", "weight-stationary", "output-stationary", "input-stationary");
}

enum class LargeStride { none, dense, skip };
constexpr auto names_of(LargeStride /*tag*/) { return spelled("none", "dense", "skip"); }

enum class TapPacking { none, width, all };
constexpr auto names_of(TapPacking /*tag*/) { return spelled("none", "width", "all"); }

enum class AddressMap { bankgroup_low, bankgroup_high };
constexpr auto names_of(AddressMap /*tag*/) { return spelled("bankgroup-low", "bankgroup-high"); }

using ElementTypes = std::vector<ElementType>;

using OptionalDram = std::optional<DramDevice>;

/// Without a value, these are "unlimited".
using Limit = std::optional<int64_t>;
using TypeLimit = std::optional<ElementTypes>;

/// One NPU and its memory. hardware_keys.def declares and explains the members.
struct Hardware {
#define KEY(type, member, name, initial, range, unit, description) type member = initial;
#include "isa/hardware/keys.def"
#undef KEY

  /// Whether the array multiplies `type`.
  bool multiplies(ElementType type) const {
    const ElementType listed = type == ElementType::uint8 ? ElementType::int8 : type;
    for (const ElementType candidate : conv_types) {
      if (candidate == listed) return true;
    }
    return false;
  }

  /// The least that the memory moves.
  int64_t line_bytes() const {
    return memory_device && memory_device->line_bytes > memory_line_bytes
               ? memory_device->line_bytes
               : memory_line_bytes;
  }

  /// The SRAM words that the DMA can move in a cycle.
  int64_t dma_port_words() const {
    return std::min(sram_banks, dma_words_per_cycle.value_or(sram_banks));
  }

  bool operator==(const Hardware&) const = default;
};

}  // namespace stridesim::isa
