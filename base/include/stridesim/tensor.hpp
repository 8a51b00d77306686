#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "stridesim/types.hpp"

namespace stridesim {

/// A row-major array on the host. Copies share the elements, which only the maker may write.
class Tensor {
 public:
  Tensor() = default;

  /// The elements start unset.
  Tensor(ElementType type, Shape shape);

  /// Adopts `bytes`, which may alias a larger owner such as a parsed file.
  Tensor(ElementType type, Shape shape, std::shared_ptr<std::byte> bytes);

  static Tensor from_reals(ElementType type, Shape shape, const std::vector<double>& elements);
  static Tensor from_integers(Shape shape, const std::vector<int64_t>& elements);

  /// Repeatable noise: uniform on [low, high), converted to `type`. `stream` keeps the tensors
  /// made from one seed apart.
  static Tensor random(ElementType type, Shape shape, double low, double high, std::uint64_t seed,
                       std::string_view stream);

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t count() const;
  int64_t size_bytes() const;
  const std::byte* data() const { return bytes_.get(); }
  std::byte* data() { return bytes_.get(); }

  Tensor converted(ElementType type) const;
  Tensor reshaped(Shape shape) const;

  std::vector<float> floats() const;
  std::vector<double> reals() const;
  std::vector<int64_t> integers() const;

 private:
  template <class T>
  std::vector<T> elements_as(ElementType type) const;

  ElementType type_ = ElementType::fp32;
  Shape shape_{0};
  std::shared_ptr<std::byte> bytes_;
};

}  // namespace stridesim
