#pragma once

#include "compiler/steps/outline.hpp"

// How a step is cut into stripes, and which bytes of its operands each stripe touches. Addresses
// are those that a tensor has in SRAM, so a reader may see it under any shape.
namespace stridesim::compiler {

/// The bytes of one operand that a step's rows touch, from the first to the last.
struct Reach {
  View view;
  bool writes = false;
  bool varies = false;  ///< From row to row, even if they cannot be told apart by address.

  // Row r of image i touches `extent` positions from r · stride − pad on. Both pitches are 0 if
  // every row may touch all of the view.
  int64_t image_pitch = 0;
  int64_t pitch = 0;
  int64_t position_bytes = 0;
  int64_t positions = 1;
  int64_t stride = 1;
  int64_t extent = 1;
  int64_t pad = 0;
  /// By row, in place of that rule, under a filter. None has more than `extent` positions.
  std::vector<Range> listed;
  /// Each position lies in an aligned cell of this size; 0 if there is none.
  int64_t cell_bytes = 0;

  int64_t first_position(int64_t row) const {
    if (!listed.empty()) return listed[row].first;
    return std::clamp<int64_t>(row * stride - pad, 0, positions - 1);
  }
  int64_t last_position(int64_t row) const {
    if (!listed.empty()) return listed[row].end() - 1;
    return std::min(row * stride - pad + extent, positions) - 1;
  }
};

/// A step's rows lie along the outermost axis of its result. If that is short, as a batch is, they
/// lie along the next one, image after image. A step that cannot be cut has one row.
struct Cut {
  struct ImageAxis {
    std::size_t axis = 0;
    int64_t size = 1;
  };

  std::vector<ImageAxis> image_axes;  ///< From the inside out. Only matrices have several.
  std::optional<std::size_t> axis;
  int64_t images = 1;
  int64_t image_rows = 1;
  int64_t outputs_per_row = 1;  ///< More where a Conv drops its surplus outputs.
  std::vector<Reach> reaches;   ///< In the order of `for_each_view`.
  bool has_planes = false;      ///< In memory, its result is laid out otherwise.

  int64_t rows() const { return images * image_rows; }

  // Neither falls from one row to the next.
  int64_t begin(const Reach& reach, int64_t row) const {
    const int64_t image = image_of(row);
    return address(reach, image, reach.first_position(row - image * image_rows));
  }
  int64_t end(const Reach& reach, int64_t row) const {
    const int64_t image = image_of(row);
    return address(reach, image, reach.last_position(row - image * image_rows)) +
           reach.position_bytes;
  }
  /// The search asks this very often, and division is slow.
  int64_t image_of(int64_t row) const { return row < image_rows ? 0 : row / image_rows; }
  static int64_t address(const Reach& reach, int64_t image, int64_t position) {
    return reach.view.address + image * reach.image_pitch + position * reach.pitch;
  }

  /// The outputs of some rows of one image.
  Region region(Range rows) const;
};

/// For the stripes of a group, or for the shares of several `cores`, which are whole images or
/// matrices if there are enough.
Cut cut_of(const Step& step, int64_t cores = 1);

/// A placed step as if it had only `rows` rows, of one image. It is for plans and their costs.
Work with_rows(Work work, const Cut& cut, int64_t rows);

/// The same in a group, where its weights stay on chip.
Work stripe_of(Work work, const Cut& cut, int64_t rows);

}  // namespace stridesim::compiler
