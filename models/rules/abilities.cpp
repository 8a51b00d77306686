#include "models/rules/abilities.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace stridesim::models {
namespace {

void require_window(const Window& window, std::string_view axis, const isa::Hardware& hardware) {
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    if (!limit.is_broken_by(window, hardware)) continue;
    throw Error("",
                fmt::format("the conv engine faults on {} {} along the {}; lower the layer, or "
                            "raise {}",
                            limit.figure, window.*limit.value, axis, limit.key),
                Grounds::hardware(std::string(limit.key)));
  }
  if (!window.has_large_stride() || hardware.conv_large_stride != isa::LargeStride::none) return;
  throw Error("",
              fmt::format("the conv engine faults on stride {} > kernel {} along the {}; "
                          "lower the layer, or set conv.large_stride to dense or skip",
                          window.stride, window.kernel, axis),
              Grounds::hardware("conv.large_stride"));
}

}  // namespace

void require_ability(const isa::Conv& conv, const isa::Hardware& hardware) {
  for (const ElementType type : {conv.input_type, conv.weight_type}) {
    if (hardware.multiplies(type)) continue;
    throw Error("",
                fmt::format("the conv engine does not multiply {}; add it to conv.types, or "
                            "compile at another precision",
                            name_of(type)),
                Grounds::hardware("conv.types"));
  }
  if (conv.pixel_count && !hardware.conv_tiles_cross_rows) {
    throw Error("", "it takes a pixel_count, but conv.tiles_cross_rows is false",
                Grounds::hardware("conv.tiles_cross_rows"));
  }
  constexpr auto kAxisNames = spelled("depth", "height", "width");
  for (std::size_t i = 0; i < conv.axes.size(); ++i) {
    const isa::ConvAxis& axis = conv.axes[i];
    require_window({axis.kernel, axis.stride, axis.dilation}, kAxisNames[i], hardware);
  }
}

void require_ability(const isa::Drain& drain, const isa::Hardware& hardware) {
  if (!drain.table || hardware.output_table) return;
  throw Error("", "it takes a table, but output.table is false", Grounds::hardware("output.table"));
}

void require_ability(const isa::Transfer& transfer, const isa::Hardware& hardware) {
  if (transfer.weight_channel && !hardware.dma_weight_channel) {
    throw Error("", "it takes the weight channel, but dma.weight_channel is false",
                Grounds::hardware("dma.weight_channel"));
  }
  if (transfer.dequantizes && hardware.weights_dequantizer_lanes == 0) {
    throw Error("", "it dequantises, but weights.dequantizer_lanes is 0",
                Grounds::hardware("weights.dequantizer_lanes"));
  }
  if (transfer.compression > 1 && !transfer.dequantizes && !hardware.decodes_weights()) {
    throw Error("", "it is compressed, but there is no decoder; set weights.compression",
                Grounds::hardware("weights.compression"));
  }
  if (transfer.native_skip && hardware.conv_large_stride != isa::LargeStride::skip) {
    throw Error("",
                "this engine cannot skip pixels; lower the layer, or set conv.large_stride to skip",
                Grounds::hardware("conv.large_stride"));
  }
}

void require_values(ElementType type) {
  if (type == ElementType::int16) throw Error("", "int16 has no values here; use --timing-only");
}

}  // namespace stridesim::models
