#pragma once

#include <functional>

#include "graph/operators/gate_activation.hpp"
#include "graph/operators/quantized.hpp"

// What the recurrent operators have in common: they are unrolled, one time step after another.

namespace stridesim::graph {

/// One direction of a recurrent operator, as its cell sees it. Tensors are batch × features.
class Direction {
 public:
  Direction(Context& call, int64_t index, int64_t gates, int64_t hidden, bool is_quantized,
            std::vector<GateActivation> stated)
      : call_(call),
        index_(index),
        gates_(gates),
        hidden_(hidden),
        is_quantized_(is_quantized),
        stated_(std::move(stated)) {}

  using Projection = std::function<ValueId(ValueId rows)>;
  enum Weights { kOfInput = 1, kOfState = 2 };  ///< Positions among the inputs.

  /// Multiplies by the weights of some gates, and adds their bias. With `repeats` it is to be
  /// called at each time step, and so lets the weights stay on chip.
  Projection projection(Weights weights, int64_t first_gate, int64_t count, bool repeats) const;

  /// Some gates' columns of x.
  ValueId gates(ValueId x, int64_t first, int64_t count = 1) const;

  /// This direction's entry of an input that has one for each; kNoValue if that is absent.
  ValueId own(std::size_t position) const;

  /// The operator's activation function number `which` of `defaults.size()`.
  GateActivation activation(std::size_t which, const std::vector<std::string_view>& defaults) const;

  /// A gate's input, held within the operator's `clip`.
  ValueId clipped(ValueId x) const;

 private:
  Context& call_;
  int64_t index_;
  int64_t gates_;
  int64_t hidden_;
  bool is_quantized_;
  std::vector<GateActivation> stated_;  ///< Those of every direction.
};

/// The hidden state, and then any others.
using States = std::vector<ValueId>;

/// Gives the next states from a time step's projected input and the states before.
using Cell = std::function<States(ValueId projected, const States& before)>;

struct Recurrence {
  int64_t gates = 1;
  std::size_t states = 1;
  bool is_quantized = false;  ///< The weights are 8-bit, and transposed.
  Cell (*make_cell)(Context& call, const Direction& direction, bool repeats) = nullptr;
};

/// Builds the call: all its directions and time steps, and each of its outputs.
ValueId unroll(Context& call, const Recurrence& recurrence);

}  // namespace stridesim::graph
