#include "graph/operators/sequence.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::graph {
namespace {

enum SequenceInput { kSequence = 0, kBiases = 3, kLengths = 4, kFirstState = 5, kFirstScale = 8 };

enum class Heading { forward, reverse, bidirectional };
constexpr auto names_of(Heading /*tag*/) { return spelled("forward", "reverse", "bidirectional"); }

// Each takes several nodes, and the program's size grows with them.
constexpr int64_t kTimeStepLimit = 16'384;
// The results of this many time steps are joined at once, so that few wait in SRAM.
constexpr std::size_t kJoinedSteps = 16;

class Unroller {
 public:
  Unroller(Context& call, const Recurrence& recurrence)
      : call_(call),
        recurrence_(recurrence),
        heading_(call.choice("direction", Heading::forward)),
        directions_(heading_ == Heading::bidirectional ? 2 : 1),
        batch_first_(call.flag("layout")),
        activations_(stated_activations(call, /*is_plain_rnn=*/recurrence.gates == 1)) {
    if (call.opset() < 7) call.allow("output_sequence");
    x_ = time_first(call.input(kSequence));
    steps_ = call.shape(x_)[0];
    batch_ = call.shape(x_)[1];
    if (steps_ < 1 || steps_ > kTimeStepLimit) {
      throw Error("", fmt::format("it has {} time steps; the limit is {}", steps_, kTimeStepLimit));
    }
    const Shape of_state = three_axes(call.input(Direction::kOfState));
    hidden_ = call.integer("hidden_size", of_state[recurrence.is_quantized ? 1 : 2]);
    require_weights(Direction::kOfInput, call.shape(x_)[2]);
    require_weights(Direction::kOfState, hidden_);
    active_ = reached();
  }

  ValueId run() {
    std::vector<ValueId> sequences;
    std::vector<std::vector<ValueId>> last(recurrence_.states);
    for (int64_t index = 0; index < directions_; ++index) {
      States states = first_states(index);
      std::vector<ValueId> parts = run_direction(index, states);
      if (call_.has_output(0)) {
        const ValueId all = joined_along(call_, 0, std::move(parts));
        sequences.push_back(call_.reshape(all, {steps_, 1, batch_, hidden_}));
      }
      for (std::size_t i = 0; i < states.size(); ++i) {
        if (!call_.has_output(1 + i)) continue;
        const ValueId state = last_state(states[i]);
        last[i].push_back(call_.reshape(state, {1, batch_, hidden_}));
      }
    }
    for (std::size_t i = 0; i < last.size(); ++i) {
      if (!last[i].empty()) call_.set_output(1 + i, time_first(joined_along(call_, 0, last[i])));
    }
    if (sequences.empty()) return x_;  // Nothing can read it.
    const ValueId y = joined_along(call_, 1, sequences);
    return batch_first_ ? transposed(call_, y, {2, 0, 1, 3}) : y;
  }

 private:
  Shape three_axes(ValueId id) const {
    if (call_.rank(id) == 3) return call_.shape(id);
    throw Error("", fmt::format("an input ({}) must have 3 axes", describe(call_.shape(id))));
  }

  /// Swaps the first two axes if the batch comes first, either way.
  ValueId time_first(ValueId id) const {
    three_axes(id);
    return batch_first_ ? transposed(call_, id, {1, 0, 2}) : id;
  }

  void require_weights(std::size_t position, int64_t depth) const {
    Shape wanted{directions_, saturating_mul(recurrence_.gates, hidden_), depth};
    if (recurrence_.is_quantized) std::swap(wanted[1], wanted[2]);
    const Shape given = call_.shape(call_.input(position));
    if (given == wanted && element_count(given) > 0) return;
    throw Error("", fmt::format("input {} is {}, but must be {}", position + 1, describe(given),
                                describe(wanted)));
  }

  States first_states(int64_t index) const {
    States states;
    for (std::size_t i = 0; i < recurrence_.states; ++i) {
      const ValueId given = call_.optional_input(kFirstState + i);
      states.push_back(
          given == kNoValue
              ? filled(call_, {batch_, hidden_}, Tensor::from_reals(call_.type(x_), {}, {0}))
              : call_.reshape(part_of(call_, time_first(given), 0, index, 1), {batch_, hidden_}));
    }
    return states;
  }

  /// Whether each sequence of the batch reaches each time step; kNoValue if all surely do.
  ValueId reached() const {
    const ValueId lengths = call_.optional_input(kLengths);
    if (lengths == kNoValue) return kNoValue;
    if (call_.is_constant(lengths) &&
        call_.required_elements(lengths).integers() == Shape(batch_, steps_)) {
      return kNoValue;
    }
    // As unsigned numbers, negative lengths are out of range too.
    const ValueId stated =
        converted(call_, require_integers(call_, lengths, "the lengths"), ElementType::uint32);
    const ValueId checked = mapped(call_, Function::position,
                                   {call_.reshape(stated, {batch_, 1}),
                                    call_.constant(Tensor::from_integers({}, {steps_ + 1}))});
    return mapped(call_, Function::less, {counting(call_, 1, 2, steps_), checked},
                  ElementType::boolean);
  }

  ValueId active_at(int64_t time) const {
    return active_ == kNoValue ? kNoValue : part_of(call_, active_, 1, time, 1);
  }

  /// That of an empty sequence is zero, as in onnxruntime.
  ValueId last_state(ValueId state) const {
    const ElementType type = call_.type(x_);
    if (active_ == kNoValue) return converted(call_, state, type);
    return mapped(call_, Function::select, {active_at(0), state, number(call_, type, 0)}, type);
  }

  /// Advances `states` to the end, and gives the hidden states on the way, in parts by time.
  std::vector<ValueId> run_direction(int64_t index, States& states) const {
    const Direction direction(call_, index, recurrence_.gates, hidden_, recurrence_.is_quantized,
                              activations_);
    const ValueId rows = call_.reshape(x_, {steps_ * batch_, call_.shape(x_)[2]});
    const ValueId projected =
        direction.projection(Direction::kOfInput, 0, recurrence_.gates, false)(rows);
    const Cell cell = recurrence_.make_cell(call_, direction, /*repeats=*/steps_ > 1);
    const bool backward = heading_ == Heading::reverse || index == 1;
    std::vector<ValueId> parts;
    std::vector<ValueId> latest;
    for (int64_t done = 1; done <= steps_; ++done) {
      const int64_t time = backward ? steps_ - done : done - 1;
      const States next = cell(part_of(call_, projected, 0, time * batch_, batch_), states);
      latest.push_back(advance(states, next, active_at(time)));
      if (!call_.has_output(0) || (latest.size() < kJoinedSteps && done < steps_)) continue;
      if (backward) std::ranges::reverse(latest);
      parts.push_back(joined_along(call_, 0, std::exchange(latest, {})));
    }
    if (backward) std::ranges::reverse(parts);
    return parts;
  }

  /// Gives the time step's output. A sequence that has ended keeps its states, and gives zeros.
  ValueId advance(States& states, const States& next, ValueId active) const {
    if (active == kNoValue) return (states = next)[0];
    const ElementType type = call_.type(x_);
    states[0] = mapped(call_, Function::select, {active, next[0], states[0]}, type);
    for (std::size_t i = 1; i < states.size(); ++i) {
      states[i] = mapped_in_fp32(call_, Function::select, {active, next[i], states[i]});
    }
    if (!call_.has_output(0)) return kNoValue;
    return mapped(call_, Function::select, {active, next[0], number(call_, type, 0)}, type);
  }

  Context& call_;
  const Recurrence& recurrence_;
  Heading heading_;
  int64_t directions_;
  bool batch_first_;
  std::vector<GateActivation> activations_;
  ValueId x_ = kNoValue;
  ValueId active_ = kNoValue;
  int64_t steps_ = 0;
  int64_t batch_ = 0;
  int64_t hidden_ = 0;
};

}  // namespace

Direction::Projection Direction::projection(Weights weights, int64_t first_gate, int64_t count,
                                            bool repeats) const {
  ValueId bias = own(kBiases);
  if (bias != kNoValue) {
    bias = gates(call_.reshape(bias, {2 * gates_ * hidden_}),
                 (weights == kOfState ? gates_ : 0) + first_gate, count);
  }
  if (is_quantized_) {
    const std::size_t scale = kFirstScale + (weights == kOfState ? 2 : 0);
    return [&call = call_, matrix = Quantized{own(weights), {own(scale), own(scale + 1)}},
            bias](ValueId rows) {
      return real_matrix_product(call, dynamically_quantized(call, rows), matrix, bias);
    };
  }
  ValueId matrix = part_of(call_, own(weights), 0, first_gate * hidden_, count * hidden_);
  if (repeats && call_.is_constant(matrix)) {
    // The engine takes computed weights with their output channels side by side.
    matrix = transposed(call_, call_.emit_copy(transposed(call_, matrix, {1, 0})), {1, 0});
    if (bias != kNoValue && call_.is_constant(bias)) bias = call_.emit_copy(bias);
  }
  return [&call = call_, matrix, bias](ValueId rows) {
    call.add_macs(saturating_mul(call.shape(rows)[0], element_count(call.shape(matrix))));
    return call.emit(Conv{}, {rows, matrix, bias, kNoValue});
  };
}

ValueId Direction::gates(ValueId x, int64_t first, int64_t count) const {
  return part_of(call_, x, call_.rank(x) - 1, first * hidden_, count * hidden_);
}

ValueId Direction::own(std::size_t position) const {
  const ValueId all = call_.optional_input(position);
  if (all == kNoValue) return kNoValue;
  const Shape shape = call_.shape(all);
  if (shape.empty())
    throw Error("", fmt::format("input {} needs an entry for each direction", position + 1));
  return call_.reshape(part_of(call_, all, 0, index_, 1), {shape.begin() + 1, shape.end()});
}

GateActivation Direction::activation(std::size_t which,
                                     const std::vector<std::string_view>& defaults) const {
  if (stated_.empty()) return GateActivation(defaults[which]);
  const std::size_t position = index_ * defaults.size() + which;
  if (position < stated_.size()) return stated_[position];
  throw Error("", fmt::format("'activations' must name {} for each direction", defaults.size()));
}

ValueId Direction::clipped(ValueId x) const {
  const float limit = call_.real("clip", Clamp{}.high);
  return std::isinf(limit) ? x : call_.emit(Elementwise{Function::clamp, -limit, limit}, {x});
}

ValueId unroll(Context& call, const Recurrence& recurrence) {
  return Unroller(call, recurrence).run();
}

}  // namespace stridesim::graph
