#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "base/strided.hpp"
#include "models/datapath/datapath.hpp"

namespace stridesim::models {

/// Builds operands at odd addresses, and reads and writes them one element at a time.
class DatapathMemory {
 public:
  explicit DatapathMemory(unsigned seed = 0) : random_(seed) {}

  std::vector<std::byte> bytes;

  int64_t pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }
  bool chance() { return pick(0, 1) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[pick(0, std::ssize(choices) - 1)];
  }

  double get(int64_t address, ElementType type) const {
    double value = 0;
    convert(&bytes.at(address), type, reinterpret_cast<std::byte*>(&value), ElementType::fp64, 1);
    return value;
  }
  void set(int64_t address, ElementType type, double value) {
    convert(reinterpret_cast<std::byte*>(&value), ElementType::fp64, &bytes.at(address), type, 1);
  }

  int64_t add_values(ElementType type, const std::vector<double>& values) {
    const int64_t address = std::ssize(bytes) + pick(0, 3);
    bytes.resize(address + std::ssize(values) * bytes_of(type));
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      set(address + i * bytes_of(type), type, values[i]);
    }
    return address;
  }

  int64_t add_random(ElementType type, int64_t count) {
    const int64_t low = type == ElementType::uint8 ? 0 : -128;
    std::vector<double> values(count);
    for (double& value : values) {
      value = is_float(type) ? static_cast<double>(pick(-30000, 30000)) / 9973
                             : static_cast<double>(pick(low, low + 255));
    }
    return add_values(type, values);
  }

  isa::Operand add_row(ElementType type, const std::vector<double>& values) {
    return {add_values(type, values), type, {bytes_of(type)}};
  }

  std::vector<double> row(const isa::Operand& operand, int64_t count) const {
    std::vector<double> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = get(address_of(operand, {i}), operand.type);
    return values;
  }

  enum class Layout { channels_packed, any_order, repeating };

  isa::Operand add_operand(ElementType type, const Shape& shape, Layout layout) {
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    const bool free = layout != Layout::channels_packed;
    if (free && chance()) std::shuffle(order.begin(), order.end(), random_);
    Pitches pitches(shape.size());
    int64_t elements = free && pick(0, 3) == 0 ? 2 : 1;
    for (const std::size_t axis : order) {
      if (layout == Layout::repeating && pick(0, 3) == 0) continue;
      pitches[axis] = elements * bytes_of(type);
      elements = elements * shape[axis] + one_of({0, 0, 1});
    }
    return {add_random(type, elements), type, pitches};
  }

  static int64_t address_of(const isa::Operand& operand, const std::vector<int64_t>& index) {
    return std::inner_product(index.begin(), index.end(), operand.pitches.begin(), operand.address);
  }

 private:
  std::mt19937 random_;
};

template <class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  std::vector<int64_t> index(shape.size());
  do {
    visit(index);
  } while (next_index(index, shape));
}

}  // namespace stridesim::models
