// The cells of the recurrent operators.

#include "graph/operators/building.hpp"
#include "graph/operators/sequence.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

Cell plain_cell(Context& call, const Direction& direction, bool repeats) {
  const Direction::Projection project = direction.projection(Direction::kOfState, 0, 1, repeats);
  const GateActivation activation = direction.activation(0, {"Tanh"});
  return [=, &call](ValueId projected, const States& before) -> States {
    const ValueId sum = mapped(call, Function::add, {project(before[0]), projected});
    return {activation(call, direction.clipped(sum))};
  };
}

// The gates are the update, the reset and the candidate.
Cell gru_cell(Context& call, const Direction& direction, bool repeats) {
  const bool resets_last = call.flag("linear_before_reset");
  const auto project = direction.projection(Direction::kOfState, 0, resets_last ? 3 : 2, repeats);
  const auto project_reset =
      resets_last ? nullptr : direction.projection(Direction::kOfState, 2, 1, repeats);
  const std::vector<std::string_view> defaults{"Sigmoid", "Tanh"};
  const GateActivation open = direction.activation(0, defaults);
  const GateActivation squash = direction.activation(1, defaults);
  return [=, &call](ValueId projected, const States& before) -> States {
    const ValueId h = before[0];
    const ValueId gates_from_input = direction.gates(projected, 0, 2);
    const ValueId candidate_from_input = direction.gates(projected, 2);
    const ValueId from_state = project(h);
    const ValueId sums =
        mapped(call, Function::add, {direction.gates(from_state, 0, 2), gates_from_input});
    const ValueId gates = open(call, direction.clipped(sums));
    const ValueId reset = direction.gates(gates, 1);
    const ValueId sum = resets_last
                            ? mapped(call, Function::affine,
                                     {reset, direction.gates(from_state, 2), candidate_from_input})
                            : mapped(call, Function::add,
                                     {project_reset(mapped(call, Function::multiply, {reset, h})),
                                      candidate_from_input});
    const ValueId candidate = squash.in_fp32(call, direction.clipped(sum));
    const ValueId kept = mapped_in_fp32(call, Function::subtract, {h, candidate});
    return {mapped(call, Function::affine, {direction.gates(gates, 0), kept, candidate})};
  };
}

/// The cell state stays fp32, since it sums over the whole sequence.
class LstmCell {
 public:
  LstmCell(Context& call, const Direction& direction, bool repeats)
      : call_(call),
        direction_(direction),
        project_(direction.projection(Direction::kOfState, 0, kGates, repeats)),
        peepholes_(direction.own(kPeepholes)),
        couples_(call.flag("input_forget")) {
    const std::vector<std::string_view> defaults{"Sigmoid", "Tanh", "Tanh"};
    for (std::size_t i = 0; i < defaults.size(); ++i) {
      activations_.push_back(direction.activation(i, defaults));
    }
  }

  States operator()(ValueId projected, const States& before) const {
    const ValueId sums = mapped(call_, Function::add, {project_(before[0]), projected});
    // Without peepholes, one step opens all three gates.
    const ValueId all = peepholes_ == kNoValue ? opened(direction_.gates(sums, kIn, 3)) : kNoValue;
    const auto gate = [&](Gate which, ValueId seen) {
      if (all != kNoValue) return direction_.gates(all, which);
      return opened(mapped_in_fp32(
          call_, Function::affine,
          {direction_.gates(peepholes_, which), seen, direction_.gates(sums, which)}));
    };
    const ValueId in = gate(kIn, before[1]);
    const ValueId forget =
        couples_ ? mapped_in_fp32(call_, Function::subtract, {call_.coefficient(1), in})
                 : gate(kForget, before[1]);
    const ValueId candidate =
        activations_[1].in_fp32(call_, direction_.clipped(direction_.gates(sums, kCandidate)));
    const ValueId added = mapped_in_fp32(call_, Function::multiply, {in, candidate});
    const ValueId c = mapped_in_fp32(call_, Function::affine, {forget, before[1], added});
    const ValueId shown = activations_[2].in_fp32(call_, c);
    return {mapped(call_, Function::multiply, {gate(kOut, c), shown}, call_.type(projected)), c};
  }

  enum Gate { kIn, kOut, kForget, kCandidate, kGates };

 private:
  static constexpr std::size_t kPeepholes = 7;

  ValueId opened(ValueId sums) const {
    return activations_[0].in_fp32(call_, direction_.clipped(sums));
  }

  Context& call_;
  Direction direction_;
  Direction::Projection project_;
  ValueId peepholes_;
  bool couples_;
  std::vector<GateActivation> activations_;
};

template <bool IsQuantized>
ValueId lstm(Context& call) {
  const auto make_cell = [](Context& context, const Direction& direction, bool repeats) -> Cell {
    return LstmCell(context, direction, repeats);
  };
  return unroll(call, {LstmCell::kGates, 2, IsQuantized, make_cell});
}

}  // namespace

std::vector<Operator> recurrent_operators() {
  return {
      {"GRU",
       "Either direction or both, with any activations, clip, sequence_lens and "
       "linear_before_reset",
       [](Context& call) { return unroll(call, {.gates = 3, .make_cell = gru_cell}); }},
      {"LSTM", "Either direction or both, with any activations, clip, sequence_lens and peepholes",
       lstm<false>},
      {"RNN", "Either direction or both, with any activations, clip and sequence_lens",
       [](Context& call) { return unroll(call, {.make_cell = plain_cell}); }},
      {"com.microsoft.DynamicQuantizeLSTM",
       "LSTM on 8-bit weights, which quantises its input and state on the way", lstm<true>},
  };
}

}  // namespace stridesim::graph
