#pragma once

#include <initializer_list>
#include <random>

#include "base/integers.hpp"

namespace stridesim::studies::regress {

/// Random choices that are the same everywhere: the standard fixes its engines, though not its
/// distributions. It leaves the order of arguments and operands open too, so roll once a statement.
class Dice {
 public:
  Dice(int64_t seed, int64_t index) {
    std::seed_seq words{seed, seed >> 32, index, index >> 32};
    engine_.seed(words);
  }

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool one_in(int64_t count) { return between(1, count) == 1; }

  template <class T = int64_t>
  T pick(std::initializer_list<std::type_identity_t<T>> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace stridesim::studies::regress
