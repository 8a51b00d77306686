#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/steps/tiling.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::compiler {

/// An index into Outline::storages.
using StorageId = int64_t;
inline constexpr StorageId kNoStorage = -1;

struct Place {
  isa::Space space = isa::Space::memory;
  int64_t address = 0;
};

AxisOrder row_major(std::size_t rank);
AxisOrder channels_last(std::size_t rank);

/// In a channel-blocked layout the channels lie in planes, each of them a channels-last image.
struct Planes {
  std::size_t axis = 1;
  int64_t channels = 1;
  int64_t pitch = 0;
  int64_t phase = 0;  ///< The place in its plane of the view's first channel.

  bool operator==(const Planes&) const = default;
};

/// Where a tensor, or a part of one, lies on the device.
struct View {
  isa::Space space = isa::Space::memory;
  int64_t address = 0;
  ElementType type = ElementType::fp16;
  Shape shape;
  Pitches pitches;
  StorageId storage = kNoStorage;  ///< Until it is `placed`, its address counts from this one's.

  std::optional<Planes> planes;  ///< Only in memory, and never under `every` or `reshaped`.

  /// For the estimate: how many of its bytes the DRAM moves, against the worst case in which every
  /// core moves as many and no cache has any.
  double dram_share = 1;

  static View packed(isa::Space space, int64_t address, ElementType type, Shape shape,
                     const AxisOrder& order);

  /// A whole channels-last image in the channel-blocked layout, if it fills such planes or
  /// may pad the last.
  View in_planes(int64_t channels, bool pads_last) const;

  /// The view once its storage is at `place`. SRAM holds no planes.
  View placed(Place place) const;

  /// Without `planes`: their axis as two, the first of which steps from plane to plane.
  View split(std::size_t axis, int64_t inner_count) const;

  bool in_sram() const { return space == isa::Space::sram; }
  int64_t bytes() const { return element_count(shape) * bytes_of(type); }
  AxisOrder order() const;

  /// Whether neighbours along `axis` are adjacent.
  bool is_packed_along(std::size_t axis) const;

  View part(std::span<const Range> box) const;

  /// A packed tile in SRAM with this view's type and order of axes, and its shape unless told.
  View buffered_at(int64_t sram_address) const { return buffered_at(sram_address, shape); }
  View buffered_at(int64_t sram_address, Shape tile_shape) const;

  /// `count` positions along one axis, from `first` in steps of `step`; a step of 0 repeats one.
  View every(std::size_t axis, int64_t first, int64_t step, int64_t count) const;

  View transposed(const AxisOrder& axes) const;

  /// The same elements in row-major order under another shape, if pitches alone can express that.
  std::optional<View> reshaped(const Shape& new_shape) const;

  /// The same with unit axes in front, up to `rank`.
  View with_rank(std::size_t rank) const;

  /// As an instruction's operand, its axes in `loops`' order and its unit axes repeating.
  isa::Operand operand(const AxisOrder& loops) const;

  bool operator==(const View&) const = default;
};

/// items[order[0]], items[order[1]], …
Shape permuted(const Shape& items, const AxisOrder& order);

}  // namespace stridesim::compiler
