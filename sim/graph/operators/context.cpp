#include "graph/operators/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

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

}  // namespace

Context::Context(Graph& graph, const OperatorCall& call, std::vector<ValueId> inputs,
                 int64_t source, int64_t opset, GivenValues& given)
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
  Value value = graph_.values[id];
  if (const auto given = given_.find(id); given != given_.end()) {
    given->second.serves_as_constant = true;
    value.constant = given->second.elements;
  }
  if (value.constant) return value;
  const std::string& name = call_.inputs[position];
  const bool is_input = std::ranges::count(graph_.inputs, name, &Terminal::name) > 0;
  throw Error(
      "", fmt::format("input {} ('{}') must be a constant; store it in the model{}", position + 1,
                      name, is_input ? fmt::format(", or give --input {}=FILE", name) : ""));
}

ValueId Context::weights_input(std::size_t position) {
  const ValueId id = input(position);
  // Against a constant first input, this one is the data.
  const bool is_weights = given_.contains(id) && !graph_.values[input(0)].constant;
  return is_weights ? graph_.add_value(constant_input(position)) : id;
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

float Context::moved_real(const std::string& name, std::size_t position, int64_t input_since,
                          float otherwise) {
  if (opset_ < input_since || !has_input(position)) return real(name, otherwise);
  return static_cast<float>(input_number(name, position));
}

void Context::require(const std::string& name, int64_t supported) {
  const int64_t given = integer(name, supported);
  if (given == supported) return;
  throw Error("", fmt::format("{} = {} is not supported; it must be {}", name, given, supported));
}

ValueId Context::emit(Primitive primitive, std::vector<ValueId> operands,
                      std::optional<ElementType> result_type) {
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
