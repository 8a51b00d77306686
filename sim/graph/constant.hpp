#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/integers.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::graph {

/// A tensor that is made when first read, so that a timing-only run makes no weights.
class Constant {
 public:
  /// Fills `target` with a tensor's bytes, from `first_byte` on.
  using ReadBytes = std::function<void(int64_t first_byte, std::span<std::byte> target)>;

  explicit Constant(Tensor tensor);
  explicit Constant(std::function<Tensor()> make);
  /// One that is stored just as a Tensor would hold it, so that it can also be read in parts.
  Constant(ElementType type, Shape shape, ReadBytes read);

  const Tensor& get() const;

 private:
  friend class ConstantReader;
  struct State;
  std::shared_ptr<State> state_;
};

/// Reads a constant part by part. A stored one passes through a small buffer, so a run does not
/// hold a model's weights a second time beside the simulated memory.
class ConstantReader {
 public:
  explicit ConstantReader(const Constant& constant);

  ElementType type() const { return type_; }
  int64_t count() const { return count_; }

  /// The bytes of some consecutive elements. They last until the next call.
  const std::byte* elements(int64_t first, int64_t count);

 private:
  ElementType type_;
  int64_t count_;
  Constant::ReadBytes read_;  ///< Empty if `held_` is the whole constant.
  Tensor held_;
};

}  // namespace stridesim::graph
