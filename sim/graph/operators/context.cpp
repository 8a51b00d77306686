#include "graph/operators/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// Lists of sizes, axes and the like are short. Checking first spares making a huge one.
constexpr int64_t kListLimit = 1024;

std::string_view kind_of(const Attribute& attribute) {
  constexpr auto kKinds = spelled("a whole number", "a real number", "text",
                                  "a list of whole numbers", "a list of real numbers", "a tensor");
  static_assert(kKinds.size() == std::variant_size_v<Attribute>);
  return kKinds[attribute.index()];
}

// Floats may differ, since the precision is set later. The vector unit takes any mix.
void check_operand_types(const Graph& graph, const Primitive& primitive,
                         const std::vector<ValueId>& operands) {
  const bool is_conv = std::holds_alternative<Conv>(primitive);
  if (!is_conv && !std::holds_alternative<Concat>(primitive)) return;
  const ElementType first = graph.values[operands.front()].type;
  for (std::size_t i = 1; i < operands.size() && operands[i] != kNoValue; ++i) {
    const ElementType other = graph.values[operands[i]].type;
    const bool is_integer_conv =
        is_conv && is_8_bit(first) &&
        (i == Conv::kWeights ? is_8_bit(other) : other == ElementType::int32);
    if (other == first || (is_float(first) && is_float(other)) || is_integer_conv) continue;
    throw Error("", fmt::format("it cannot combine {} with {}", name_of(first), name_of(other)));
  }
}

}  // namespace

Context::Context(Graph& graph, const OperatorCall& call, std::vector<ValueId> inputs,
                 int64_t source, int64_t opset, GivenInputs& given)
    : graph_(graph),
      call_(call),
      inputs_(std::move(inputs)),
      source_(source),
      opset_(opset),
      given_(given),
      inputs_read_(inputs_.size()) {
  if (opset < 6) allow("consumed_inputs");  // A hint for reusing memory.
}

bool Context::has_input(std::size_t position) const {
  return position < inputs_.size() && inputs_[position] != kNoValue;
}

ValueId Context::input(std::size_t position) {
  if (!has_input(position)) throw Error("", fmt::format("input {} is missing", position + 1));
  inputs_read_[position] = true;
  return inputs_[position];
}

ValueId Context::optional_input(std::size_t position) {
  return has_input(position) ? input(position) : kNoValue;
}

std::vector<ValueId> Context::all_inputs() {
  std::vector<ValueId> all{input(0)};
  while (all.size() < inputs_.size()) all.push_back(input(all.size()));
  return all;
}

Value Context::constant_input(std::size_t position) {
  const ValueId id = input(position);
  if (std::optional<Value> known = given_.resolve(graph_, id)) return *std::move(known);
  throw Error("", fmt::format("input {} ('{}') must be a constant; {}", position + 1,
                              call_.inputs[position], given_.remedy(graph_, id)));
}

std::vector<int64_t> Context::input_integers(const std::string& name, std::size_t position) {
  const Value list = constant_input(position);
  const int64_t count = element_count(list.shape);
  if (count == 0 || (!is_float(list.type) && count <= kListLimit)) {
    return read_constant(list).integers();
  }
  throw Error("", fmt::format("'{}' must be a short list of whole numbers, not {} of {}", name,
                              describe(list.shape), name_of(list.type)));
}

std::vector<double> Context::input_reals(const std::string& name, std::size_t position) {
  const Value list = constant_input(position);
  if (element_count(list.shape) <= kListLimit) return read_constant(list).reals();
  throw Error("", fmt::format("'{}' must be a short list, not {}", name, describe(list.shape)));
}

double Context::input_number(const std::string& name, std::size_t position) {
  const Value number = constant_input(position);
  if (element_count(number.shape) == 1) return read_constant(number).reals().front();
  throw Error("", fmt::format("'{}' must be one number, not {}", name, describe(number.shape)));
}

bool Context::has_output(std::size_t position) const {
  return position < call_.outputs.size() && !call_.outputs[position].empty();
}

template <class T>
std::optional<T> Context::attribute(const std::string& name) {
  attributes_read_.insert(name);
  const auto found = call_.attributes.find(name);
  if (found == call_.attributes.end()) return std::nullopt;
  const Attribute& given = found->second;
  if (const T* exact = std::get_if<T>(&given)) return *exact;

  if constexpr (std::is_same_v<T, double>) {
    if (const auto* whole = std::get_if<int64_t>(&given)) return static_cast<double>(*whole);
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    const auto* wholes = std::get_if<std::vector<int64_t>>(&given);
    if (wholes != nullptr) return T(wholes->begin(), wholes->end());
  }
  throw Error("", fmt::format("attribute '{}' must be {}, not {}", name,
                              kind_of(Attribute(std::in_place_type<T>)), kind_of(given)));
}

template std::optional<int64_t> Context::attribute(const std::string&);
template std::optional<double> Context::attribute(const std::string&);
template std::optional<std::string> Context::attribute(const std::string&);
template std::optional<std::vector<int64_t>> Context::attribute(const std::string&);
template std::optional<std::vector<double>> Context::attribute(const std::string&);
template std::optional<Tensor> Context::attribute(const std::string&);

int64_t Context::integer(const std::string& name, int64_t otherwise) {
  return attribute<int64_t>(name).value_or(otherwise);
}

bool Context::flag(const std::string& name, bool otherwise) {
  return integer(name, otherwise ? 1 : 0) != 0;
}

float Context::real(const std::string& name, float otherwise) {
  return static_cast<float>(attribute<double>(name).value_or(otherwise));
}

std::string Context::text(const std::string& name, const std::string& otherwise) {
  return attribute<std::string>(name).value_or(otherwise);
}

std::vector<int64_t> Context::integers(const std::string& name, std::vector<int64_t> otherwise) {
  return attribute<std::vector<int64_t>>(name).value_or(std::move(otherwise));
}

std::optional<std::vector<int64_t>> Context::moved_integers(const std::string& name,
                                                            std::size_t position,
                                                            int64_t input_since) {
  if (opset_ < input_since || !has_input(position)) return attribute<std::vector<int64_t>>(name);
  return input_integers(name, position);
}

std::vector<int64_t> Context::required_integers(const std::string& name, std::size_t position,
                                                int64_t input_since) {
  if (auto list = moved_integers(name, position, input_since)) return *std::move(list);
  throw Error("", fmt::format("'{}' is missing", name));
}

std::optional<float> Context::moved_real(const std::string& name, std::size_t position,
                                         int64_t input_since, float otherwise) {
  if (opset_ < input_since || !has_input(position)) return real(name, otherwise);
  const ValueId id = input(position);
  if (element_count(shape(id)) != 1) {
    throw Error("", fmt::format("'{}' must be one number, not {}", name, describe(shape(id))));
  }
  if (!is_constant(id)) return std::nullopt;
  const std::optional<Tensor> number = elements(id);
  if (!number) return 0;  // Only the timing is wanted.
  const Tensor single = number->converted(ElementType::fp32);
  const Tensor restored = single.converted(number->type());
  if (std::memcmp(restored.data(), number->data(), number->size_bytes()) != 0) return std::nullopt;
  return single.floats().front();
}

std::optional<Tensor> Context::elements(ValueId id) const {
  try {
    return read_constant(graph_.values.at(id));
  } catch (const AbsentData&) {
    return std::nullopt;
  }
}

void Context::require(const std::string& name, int64_t supported) {
  const int64_t given = integer(name, supported);
  if (given == supported) return;
  throw Error("", fmt::format("{} = {} is not supported; it must be {}", name, given, supported));
}

ValueId Context::emit(Primitive primitive, std::vector<ValueId> operands,
                      std::optional<ElementType> result_type) {
  check_operand_types(graph_, primitive, operands);
  const Shape sizes = infer_shape(primitive, graph_.shapes_of(operands));
  if (element_count(sizes) == 0) {  // There is nothing to compute, whatever the operands are.
    const ElementType empty_type = result_type.value_or(type(operands.front()));
    return lazy_constant(sizes, empty_type, [=] { return Tensor(empty_type, sizes); });
  }
  return graph_.add(std::move(primitive), std::move(operands), source_, result_type);
}

ValueId Context::emit_internal(Primitive primitive, std::vector<ValueId> operands) {
  const ValueId id = emit(std::move(primitive), std::move(operands), ElementType::fp32);
  graph_.values[id].internal = true;
  return id;
}

ValueId Context::emit_copy(ValueId id) {
  const ValueId copy = graph_.add_value({shape(id), type(id)});
  graph_.nodes.push_back({Elementwise{}, {id}, copy, source_});
  return copy;
}

ValueId Context::emit_operator(std::string_view op, std::vector<ValueId> operands,
                               std::optional<int64_t> opset) {
  Context inner(graph_, call_, std::move(operands), source_, opset.value_or(opset_), given_);
  const ValueId result = find_operator(op).build(inner);
  attributes_read_.merge(inner.attributes_read_);
  return result;
}

ValueId Context::reshape(ValueId id, Shape new_shape) {
  return new_shape == shape(id) ? id : emit(Reshape{std::move(new_shape)}, {id});
}

ValueId Context::lazy_constant(Shape sizes, ElementType element_type,
                               std::function<Tensor()> make) {
  return graph_.add_value({std::move(sizes), element_type, Constant(std::move(make))});
}

ValueId Context::coefficients(const Shape& sizes, std::function<std::vector<double>()> make) {
  Constant lazy([sizes, make = std::move(make)] {
    return Tensor::from_reals(ElementType::fp32, sizes, make());
  });
  return graph_.add_value({.shape = sizes, .constant = std::move(lazy), .internal = true});
}

ValueId Context::coefficient(double number) {
  return coefficients({}, [number] { return std::vector{number}; });
}

void Context::add_macs(int64_t macs) {
  int64_t& total = graph_.sources[source_].macs;
  total += std::min(macs, kLargest - total);
}

void Context::warn_once(const std::string& warning) {
  if (std::ranges::count(graph_.warnings, warning) == 0) graph_.warnings.push_back(warning);
}

void Context::warn(const std::string& warning) {
  graph_.warnings.push_back(graph_.describe_source(source_) + ": " + warning);
}

void Context::refuse_unread() const {
  for (const auto& [name, given] : call_.attributes) {
    if (attributes_read_.contains(name)) continue;
    const std::vector<std::string_view> known(attributes_read_.begin(), attributes_read_.end());
    throw Error("",
                fmt::format("attribute '{}' is not supported{}", name, suggestion(name, known)));
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!has_input(i) || inputs_read_[i]) continue;
    throw Error("", fmt::format("input {} ('{}') is not one that it takes in opset {}", i + 1,
                                call_.inputs[i], opset_));
  }
}

int64_t resolve_axis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw Error("", fmt::format("there is no axis {} in a tensor with {} axes", axis, rank));
}

}  // namespace stridesim::graph
