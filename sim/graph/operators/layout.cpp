// The operators that rename, arrange or provide elements without computing on them.

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/context.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

ValueId constant(Context& call) {
  if (const auto tensor = call.attribute<Tensor>("value")) return call.constant(*tensor);
  if (const auto real = call.attribute<double>("value_float")) {
    return call.constant(Tensor::from_reals(ElementType::fp32, {}, {*real}));
  }
  if (const auto reals = call.attribute<std::vector<double>>("value_floats")) {
    return call.constant(Tensor::from_reals(ElementType::fp32, {std::ssize(*reals)}, *reals));
  }
  if (const auto whole = call.attribute<int64_t>("value_int")) {
    return call.constant(Tensor::from_integers({}, {*whole}));
  }
  if (const auto wholes = call.attribute<std::vector<int64_t>>("value_ints")) {
    return call.constant(Tensor::from_integers({std::ssize(*wholes)}, *wholes));
  }
  throw Error("", "it needs one of value, value_float, value_floats, value_int and value_ints");
}

ValueId flatten(Context& call) {
  const ValueId x = call.input(0);
  const Shape shape = call.shape(x);
  const int64_t axis = call.integer("axis", 1);
  const auto cut =
      axis == call.rank(x) ? shape.end() : shape.begin() + resolve_axis(axis, call.rank(x));
  return call.reshape(
      x, {element_count(Shape(shape.begin(), cut)), element_count(Shape(cut, shape.end()))});
}

ValueId reshape(Context& call) {
  const ValueId x = call.input(0);
  const Shape from = call.shape(x);
  const std::optional<Shape> stated = call.moved_integers("shape", 1, 5);
  if (!stated) throw Error("", "the new shape is missing");
  const auto misfit = [&] {
    return Error(
        "", fmt::format("{} cannot be reshaped to [{}]", describe(from), fmt::join(*stated, ", ")));
  };

  Shape to = *stated;
  const bool zero_copies = !call.flag("allowzero");
  for (std::size_t axis = 0; axis < std::min(to.size(), from.size()); ++axis) {
    if (zero_copies && to[axis] == 0) to[axis] = from[axis];
  }
  if (const auto inferred = std::ranges::find(to, -1); inferred != to.end()) {
    *inferred = 1;
    if (std::ranges::min(to) <= 0) throw misfit();
    *inferred = element_count(from) / element_count(to);
  }
  if (element_count(to) != element_count(from)) throw misfit();
  return call.reshape(x, to);
}

}  // namespace

std::vector<Operator> layout_operators() {
  return {
      {"Constant", "A dense tensor, a number or a list of numbers", constant},
      {"Flatten", "A matrix, split at any axis", flatten},
      {"Identity", "Another name for its input", [](Context& call) { return call.input(0); }},
      {"Reshape", "A constant shape, with 0, -1 and allowzero", reshape},
  };
}

}  // namespace stridesim::graph
