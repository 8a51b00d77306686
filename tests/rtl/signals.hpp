#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/integers.hpp"

// Driving a Verilated module.
namespace stridesim::rtl {

// As in stream_pkg.sv.
inline constexpr int kAddressBits = 32;
inline constexpr int kSramBits = 24;
inline constexpr int kCountBits = 16;
inline constexpr int kFillBits = 32;
inline constexpr std::size_t kAxes = 4;
inline constexpr std::size_t kLineLoops = 13;

/// A wide port's value, built from its lowest bit up.
class Bits {
 public:
  Bits& add(int64_t value, int width) {
    for (int bit = 0; bit < width; ++bit, ++size_) {
      if (size_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= ((value >> bit) & 1) << (size_ % 8);
    }
    return *this;
  }

  Bits& add(const std::vector<int64_t>& values, int width) {
    for (const int64_t value : values) add(value, width);
    return *this;
  }

  template <class Port>
  void drive(Port& port) const {
    ensure(bytes_.size() <= sizeof port, "the value is wider than its port");
    port = {};
    std::memcpy(static_cast<void*>(&port), bytes_.data(), bytes_.size());
  }

 private:
  std::vector<std::uint8_t> bytes_;
  int64_t size_ = 0;
};

/// The jumps of address_walker.sv for loops with these counts and pitches, innermost first.
inline std::vector<int64_t> jumps_of(const Shape& counts, const Pitches& pitches) {
  std::vector<int64_t> jumps;
  int64_t gone = 0;
  for (std::size_t loop = 0; loop < counts.size(); ++loop) {
    jumps.push_back(pitches[loop] - gone);
    gone += (counts[loop] - 1) * pitches[loop];
  }
  return jumps;
}

inline Shape less_one(Shape values) {
  for (int64_t& value : values) --value;
  return values;
}

/// Ends a cycle whose inputs have been evaluated.
template <class Module>
void tick(Module& module) {
  module.clock = 1;
  module.eval();
  module.clock = 0;
}

template <class Module>
void reset(Module& module) {
  module.clock = 0;
  module.reset = 1;
  module.eval();
  tick(module);
  module.reset = 0;
}

}  // namespace stridesim::rtl
