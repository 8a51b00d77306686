#include "models/rules/padding.hpp"

#include <algorithm>
#include <array>

#include "isa/program/transfer.hpp"

namespace stridesim::models {
namespace {

bool inside(const isa::TransferAxis& axis, int64_t position) {
  const int64_t source =
      axis.first + position / axis.kernel * axis.stride + position % axis.kernel * axis.dilation;
  return source >= 0 && source < axis.size;
}

bool pads(const isa::TransferAxis& axis) {
  return !inside(axis, 0) || !inside(axis, axis.count - 1);
}

using Axes = std::span<const isa::TransferAxis>;

void fill_block(Axes axes, std::span<const std::byte> element, std::byte* target) {
  StridedCopy copy{.run_bytes = std::ssize(element)};
  for (const isa::TransferAxis& axis : axes)
    copy.levels.push_back({axis.count, 0, axis.target_pitch});
  perform(copy, element.data(), target);
}

void fill_outside(Axes axes, std::span<const std::byte> element, std::byte* target) {
  const isa::TransferAxis& axis = axes.front();
  const Axes inner = axes.subspan(1);
  const bool inner_pads = std::ranges::any_of(inner, pads);
  for (int64_t position = 0; position < axis.count; ++position, target += axis.target_pitch) {
    if (!inside(axis, position)) {
      fill_block(inner, element, target);
    } else if (inner_pads) {
      fill_outside(inner, element, target);
    }
  }
}

}  // namespace

int64_t padding_bytes(const isa::Transfer& transfer) {
  if (std::ranges::none_of(transfer.axes, pads)) return 0;
  return isa::target_bytes(transfer) - isa::source_bytes(transfer);
}

void write_padding(const isa::Transfer& transfer, std::span<std::byte> sram) {
  if (std::ranges::none_of(transfer.axes, pads)) return;
  std::array<std::byte, sizeof(double)> stored{};
  convert(reinterpret_cast<const std::byte*>(&transfer.fill), ElementType::fp32, stored.data(),
          transfer.type, 1);
  fill_outside(transfer.axes, std::span(stored).first(bytes_of(transfer.type)),
               sram.data() + transfer.target);
}

}  // namespace stridesim::models
