#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/element.hpp"
#include "base/integers.hpp"
#include "base/names.hpp"
#include "base/sparsity.hpp"
#include "base/window.hpp"
#include "isa/hardware/dram_device.hpp"

namespace stridesim::isa {

enum class ArrayKind { dot_product, weight_stationary, output_stationary, input_stationary };
constexpr auto names_of(ArrayKind /*tag*/) {
  return spelled("dot-product", "weight-stationary", "output-stationary", "input-stationary");
}

enum class InputKind { taps, lines };
constexpr auto names_of(InputKind /*tag*/) { return spelled("taps", "lines"); }

enum class LargeStride { none, dense, skip };
constexpr auto names_of(LargeStride /*tag*/) { return spelled("none", "dense", "skip"); }

enum class TapPacking { none, width, all };
constexpr auto names_of(TapPacking /*tag*/) { return spelled("none", "width", "all"); }

enum class AddressMap { bankgroup_low, bankgroup_high };
constexpr auto names_of(AddressMap /*tag*/) { return spelled("bankgroup-low", "bankgroup-high"); }

using ElementTypes = std::vector<ElementType>;

/// The types that an array can multiply.
inline constexpr std::array kArrayTypes{ElementType::fp16, ElementType::fp32, ElementType::int8,
                                        ElementType::bf16, ElementType::int16};

using OptionalDram = std::optional<DramDevice>;

/// Without a value, these are "unlimited".
using Limit = std::optional<int64_t>;
using TypeLimit = std::optional<ElementTypes>;

/// Without a value, this is "auto".
using AutoPrice = std::optional<double>;

/// One NPU and its memory. keys.def declares and explains the members.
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

  /// MACs a cycle in `type`, as a multiple of rows × cols.
  double rate_of(ElementType type) const {
    switch (type) {
      case ElementType::fp16: return conv_fp16_rate;
      case ElementType::bf16: return conv_bf16_rate;
      case ElementType::fp32: return conv_fp32_rate;
      case ElementType::int16: return conv_int16_rate;
      default: return conv_int8_rate;
    }
  }

  /// MACs a cycle, with every multiplier of the array busy.
  double peak_macs(ElementType type) const {
    return static_cast<double>(conv_rows * conv_cols) * rate_of(type);
  }

  /// The same for the depthwise mode, which a type's rate can slow but not speed up.
  double peak_depthwise_macs(ElementType type) const {
    return static_cast<double>(conv_depthwise_macs) * std::min(rate_of(type), 1.0);
  }

  /// The assembly and the delivery buffer, which programs address as one space.
  int64_t sums_bytes() const {
    return conv_accumulator_bytes +
           output_delivery_pixels * conv_cols * bytes_of(ElementType::fp32);
  }

  WindowLimits window_limits() const {
    return {conv_max_stride.value_or(kLargest), conv_max_kernel.value_or(kLargest),
            conv_max_dilation.value_or(kLargest)};
  }

  bool has_window_limits() const { return window_limits() != WindowLimits{}; }

  void remove_window_limits() {
    conv_max_stride = conv_max_kernel = conv_max_dilation = std::nullopt;
  }

  bool streams_lines() const { return conv_input == InputKind::lines; }

  bool holds_weights() const {
    return conv_array == ArrayKind::dot_product || conv_array == ArrayKind::weight_stationary;
  }

  /// The window register of a `lines` engine holds all that the array chooses its operands from in
  /// a step, in the type and mode where that is most.
  int64_t window_bytes() const;

  bool decodes_weights() const {
    return weights_compression > 1 || weights_bits || !weights_sparsity.is_dense() ||
           conv_sparse_speedup > 1;
  }

  /// The least that the memory moves.
  int64_t line_bytes() const {
    return memory_device && memory_device->line_bytes > memory_line_bytes
               ? memory_device->line_bytes
               : memory_line_bytes;
  }

  bool has_cache() const { return system_cache_bytes > 0; }
  int64_t cache_line_bytes() const { return std::max<int64_t>(line_bytes(), 64); }

  /// The width of each core's way to the memory, or to the cache in front of it.
  double port_bytes_per_cycle() const {
    return std::max(memory_bytes_per_cycle, has_cache() ? system_cache_bytes_per_cycle : 0);
  }

  /// The share of the memory's peak bandwidth that the rest of the chip takes.
  double background_share() const;

  /// The SRAM words that the DMA can move in a cycle.
  int64_t dma_port_words() const {
    return std::min(sram_banks, dma_words_per_cycle.value_or(sram_banks));
  }

  bool operator==(const Hardware&) const = default;
};

/// A figure of a window that a key bounds.
struct WindowLimit {
  std::string_view key;
  std::string_view figure;
  Limit Hardware::*most;
  int64_t Window::*value;

  bool is_broken_by(const Window& window, const Hardware& hardware) const {
    return window.*value > (hardware.*most).value_or(kLargest);
  }
};

inline constexpr std::array kWindowLimits{
    WindowLimit{"conv.max_stride", "stride", &Hardware::conv_max_stride, &Window::stride},
    WindowLimit{"conv.max_kernel", "kernel", &Hardware::conv_max_kernel, &Window::kernel},
    WindowLimit{"conv.max_dilation", "dilation", &Hardware::conv_max_dilation, &Window::dilation}};

/// Throws an Error if keys that are each in range describe no design together.
void require_consistent(const Hardware& hardware);

}  // namespace stridesim::isa
