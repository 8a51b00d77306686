// Element-wise arithmetic, comparisons and conversions.

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/context.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// Before opset 7, `axis` said where the second input's axes begin among the first's.
ValueId aligned_second_input(Context& call) {
  const ValueId y = call.input(1);
  if (call.opset() >= 7) return y;
  call.allow("broadcast");
  const std::optional<int64_t> axis = call.attribute<int64_t>("axis");
  if (!axis) return y;

  const int64_t rank = call.rank(call.input(0));
  const int64_t wanted_rank = rank - resolve_axis(*axis, rank);
  Shape shape = call.shape(y);
  if (std::ssize(shape) > wanted_rank) {
    throw Error("", fmt::format("input 2 ({}) does not fit at axis {}", describe(shape), *axis));
  }
  shape.resize(wanted_rank, 1);
  return call.reshape(y, shape);
}

template <Function Applied>
ValueId binary(Context& call) {
  return call.emit(Elementwise{Applied}, {call.input(0), aligned_second_input(call)});
}

// Pairs are combined level by level, so many inputs make no deep chain. A sum is rounded once.
template <Function Applied>
ValueId variadic(Context& call) {
  std::vector<ValueId> terms = call.all_inputs();
  const ElementType type = call.type(terms[0]);
  const bool keeps_fp32 = Applied == Function::add && is_float(type) && type != ElementType::fp64;
  const Elementwise step{Applied};
  while (terms.size() > 2) {
    const std::vector<ValueId> level = std::exchange(terms, {});
    for (std::size_t i = 0; i + 1 < level.size(); i += 2) {
      const std::vector<ValueId> pair{level[i], level[i + 1]};
      terms.push_back(keeps_fp32 ? call.emit_internal(step, pair) : call.emit(step, pair));
    }
    if (level.size() % 2 == 1) terms.push_back(level.back());
  }
  return terms.size() == 1 ? terms[0] : call.emit(step, terms, type);
}

ValueId mod(Context& call) {
  return call.flag("fmod") ? binary<Function::fmod>(call) : binary<Function::modulo>(call);
}

// A number in the type of the first input.
ValueId number(Context& call, double value) {
  return call.constant(Tensor::from_reals(call.type(call.input(0)), {}, {value}));
}

ValueId neg(Context& call) {
  return call.emit(Elementwise{Function::multiply}, {call.input(0), number(call, -1)});
}

ValueId reciprocal(Context& call) {
  return call.emit(Elementwise{Function::divide}, {number(call, 1), call.input(0)});
}

ValueId holds(Context& call, Function relation, ValueId x, ValueId y) {
  return call.emit(Elementwise{relation}, {x, y}, ElementType::boolean);
}

template <Function Relation>
ValueId comparison(Context& call) {
  return holds(call, Relation, call.input(0), aligned_second_input(call));
}

ValueId greater(Context& call) {
  return holds(call, Function::less, aligned_second_input(call), call.input(0));
}

ValueId logical_not(Context& call) {
  return holds(call, Function::equal, call.input(0), number(call, 0));
}

ValueId where(Context& call) {
  return call.emit(Elementwise{Function::select}, {call.input(0), call.input(1), call.input(2)},
                   call.type(call.input(1)));
}

ValueId converted(Context& call, ElementType type) {
  call.allow("saturate");  // It concerns only 8-bit floats.
  const ValueId x = call.input(0);
  return call.type(x) == type ? x : call.emit(Elementwise{}, {x}, type);
}

// `to` is a TensorProto.DataType.
ValueId cast(Context& call) {
  const int64_t code = call.integer("to", 0);
  switch (code) {
    case 1: return converted(call, ElementType::fp32);
    case 2: return converted(call, ElementType::uint8);
    case 3: return converted(call, ElementType::int8);
    case 6: return converted(call, ElementType::int32);
    case 7: return converted(call, ElementType::int64);
    case 9: return converted(call, ElementType::boolean);
    case 10: return converted(call, ElementType::fp16);
    case 11: return converted(call, ElementType::fp64);
    default: break;
  }
  throw Error("", fmt::format("the element type {} in 'to' is not supported; use one of {}", code,
                              joined(kNames<ElementType>, ", ")));
}

ValueId cast_like(Context& call) { return converted(call, call.type(call.input(1))); }

}  // namespace

std::vector<Operator> arithmetic_operators() {
  return {
      {"Add", "x + y, with broadcasting", binary<Function::add>},
      {"And", "Both hold, with broadcasting", binary<Function::minimum>},
      {"Cast", "To another element type; integers saturate", cast},
      {"CastLike", "Cast to the type of another tensor", cast_like},
      {"Div", "x / y, with broadcasting", binary<Function::divide>},
      {"Equal", "x = y, with broadcasting", comparison<Function::equal>},
      {"Greater", "x > y, with broadcasting", greater},
      {"Less", "x < y, with broadcasting", comparison<Function::less>},
      {"Max", "The largest of its inputs, with broadcasting", variadic<Function::maximum>},
      {"Min", "The smallest of its inputs, with broadcasting", variadic<Function::minimum>},
      {"Mod", "The rest of x / y, with either sign rule", mod},
      {"Mul", "x · y, with broadcasting", binary<Function::multiply>},
      {"Neg", "−x", neg},
      {"Not", "The opposite truth value", logical_not},
      {"Or", "Either holds, with broadcasting", binary<Function::maximum>},
      {"Pow", "x to the power y, with broadcasting", binary<Function::power>},
      {"Reciprocal", "1 / x", reciprocal},
      {"Sub", "x − y, with broadcasting", binary<Function::subtract>},
      {"Sum", "The sum of its inputs, with broadcasting", variadic<Function::add>},
      {"Where", "One of two inputs by a condition, with broadcasting", where},
  };
}

}  // namespace stridesim::graph
