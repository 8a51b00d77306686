#include "stridesim/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "base/element.hpp"
#include "base/error.hpp"
#include "base/huge_pages.hpp"
#include "base/text.hpp"

namespace stridesim {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014). The standard distributions differ between libraries.
std::uint64_t mix(std::uint64_t state) {
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}
constexpr std::uint64_t kMixStep = 0x9e3779b97f4a7c15;

using Chunk = std::array<float, 256>;

// The next draws after `state`, as multiples of `step` above `low`.
void draw(std::uint64_t state, double low, double step, Chunk& chunk) {
  for (float& value : chunk) {
    const auto steps = static_cast<std::int32_t>(mix(state += kMixStep) >> 40);
    value = static_cast<float>(low + step * steps);
  }
}

// Tensors are filled at once, so they suit huge pages.
std::shared_ptr<std::byte> allocate(int64_t bytes) {
  const bool huge = std::cmp_greater_equal(bytes, kHugePageBytes);
  const std::align_val_t alignment{huge ? kHugePageBytes : alignof(std::max_align_t)};
  auto* memory = static_cast<std::byte*>(operator new(bytes, alignment));
  prefer_huge_pages(memory, bytes);
  return {memory, [alignment](std::byte* held) { operator delete(held, alignment); }};
}

template <class T>
const std::byte* bytes_at(const T* elements) {
  return reinterpret_cast<const std::byte*>(elements);
}

Error refusal(const Shape& shape, const std::string& problem) {
  return {"a tensor of " + describe(shape), problem};
}

Shape checked(Shape shape, ElementType type) {
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    throw refusal(shape, "a size cannot be negative");
  }
  if (saturating_mul(element_count(shape), bytes_of(type)) == kLargest) {
    throw refusal(shape, "it is too large");
  }
  return shape;
}

void require_count(const Shape& shape, int64_t count) {
  if (element_count(shape) == count) return;
  throw refusal(shape, fmt::format("it cannot be made of {} elements", count));
}

}  // namespace

Tensor::Tensor(ElementType type, Shape shape) : Tensor(type, std::move(shape), nullptr) {
  bytes_ = allocate(size_bytes());
}

Tensor::Tensor(ElementType type, Shape shape, std::shared_ptr<std::byte> bytes)
    : type_(type), shape_(checked(std::move(shape), type)), bytes_(std::move(bytes)) {}

int64_t Tensor::count() const { return element_count(shape_); }

int64_t Tensor::size_bytes() const { return count() * bytes_of(type_); }

Tensor Tensor::from_reals(ElementType type, Shape shape, const std::vector<double>& elements) {
  require_count(shape, std::ssize(elements));
  Tensor tensor(type, std::move(shape));
  convert(bytes_at(elements.data()), ElementType::fp64, tensor.data(), type, tensor.count());
  return tensor;
}

Tensor Tensor::from_integers(Shape shape, const std::vector<int64_t>& elements) {
  require_count(shape, std::ssize(elements));
  Tensor tensor(ElementType::int64, std::move(shape));
  convert(bytes_at(elements.data()), tensor.type(), tensor.data(), tensor.type(), tensor.count());
  return tensor;
}

Tensor Tensor::random(ElementType type, Shape shape, double low, double high, std::uint64_t seed,
                      std::string_view stream) {
  std::uint64_t state = mix(seed + kMixStep);
  for (const char letter : stream) state = mix(state + static_cast<unsigned char>(letter));

  Tensor tensor(type, std::move(shape));
  const int64_t count = tensor.count();
  const double step = (high - low) * 0x1p-24;
  Chunk chunk{};
  for (int64_t done = 0; done < count; done += std::ssize(chunk)) {
    const int64_t length = std::min(std::ssize(chunk), count - done);
    draw(state + done * kMixStep, low, step, chunk);
    convert(bytes_at(chunk.data()), ElementType::fp32, tensor.data() + done * bytes_of(type), type,
            length);
  }
  return tensor;
}

Tensor Tensor::converted(ElementType type) const {
  if (type == type_) return *this;
  Tensor result(type, shape_);
  convert(data(), type_, result.data(), type, count());
  return result;
}

Tensor Tensor::reshaped(Shape shape) const {
  require_count(shape, count());
  return {type_, std::move(shape), bytes_};
}

template <class T>
std::vector<T> Tensor::elements_as(ElementType type) const {
  std::vector<T> elements(count());
  convert(data(), type_, reinterpret_cast<std::byte*>(elements.data()), type, count());
  return elements;
}

std::vector<float> Tensor::floats() const { return elements_as<float>(ElementType::fp32); }
std::vector<double> Tensor::reals() const { return elements_as<double>(ElementType::fp64); }
std::vector<int64_t> Tensor::integers() const { return elements_as<int64_t>(ElementType::int64); }

}  // namespace stridesim
