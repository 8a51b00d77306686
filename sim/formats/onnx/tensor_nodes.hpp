#pragma once

#include <string>
#include <vector>

#include "formats/onnx/additions.hpp"

namespace stridesim::formats {

/// What is kept along one axis. The default keeps everything.
struct Selection {
  int64_t step = 1;
  int64_t end = kLargest;
  Shape positions;  ///< If there are any, they take the place of the step and the end.

  bool keeps_all() const { return step == 1 && end == kLargest && positions.empty(); }
};

/// Appends nodes that move a tensor's elements, in the forms of one opset. Each function takes and
/// gives the name of a tensor.
class TensorNodes {
 public:
  /// The nodes' names start with `prefix`.
  TensorNodes(Additions& additions, int64_t opset, std::string prefix);

  /// If not, a Selection must list its positions.
  bool slice_has_steps() const;
  bool pad_takes_integers() const;

  /// `pads` is in ONNX's order. An empty `fill` pads with 0.
  std::string pad(const std::string& tensor, const Shape& pads, const std::string& fill);
  /// One Gather for each axis that lists positions, then one Slice for the others.
  std::string select(std::string tensor, int64_t first_axis, const std::vector<Selection>& axes);
  std::string concat(const std::vector<std::string>& tensors, int64_t axis);
  std::string expand(const std::string& tensor, const Shape& shape);
  std::string reshape(const std::string& tensor, const Shape& shape);
  /// Reshapes to `split`, puts those axes in `order`, and reshapes to `merged`.
  std::string regroup(const std::string& tensor, const Shape& split, const Shape& order,
                      const Shape& merged);

 private:
  std::string constant(const Shape& values, const std::string& role);

  Additions& additions_;
  int64_t opset_;
  std::string prefix_;
};

}  // namespace stridesim::formats
