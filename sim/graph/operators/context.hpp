#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/network.hpp"

namespace stridesim::graph {

/// One call, as its operator's build function sees it. It notes which inputs and attributes are
/// read, so that the rest can be refused. Refusals need not name the node.
class Context {
 public:
  Context(Graph& graph, const OperatorCall& call, std::vector<ValueId> inputs, int64_t source,
          int64_t opset, GivenInputs& given);

  int64_t opset() const { return opset_; }

  ValueId input(std::size_t position);
  ValueId optional_input(std::size_t position);  ///< kNoValue if absent.
  std::vector<ValueId> all_inputs();             ///< At least one.
  bool has_input(std::size_t position) const;

  /// An input that decides a shape: a constant, or what follows from the inputs that were given.
  Value constant_input(std::size_t position);

  /// Short lists and single numbers in constant inputs. `name` is for messages.
  std::vector<int64_t> input_integers(const std::string& name, std::size_t position);
  std::vector<double> input_reals(const std::string& name, std::size_t position);
  double input_number(const std::string& name, std::size_t position);

  int64_t output_count() const { return std::ssize(call_.outputs); }
  bool has_output(std::size_t position) const;
  /// Gives an output after the first. One that is not given may be named, but not read.
  void set_output(std::size_t position, ValueId id) { outputs_[position] = id; }
  const std::map<std::size_t, ValueId>& outputs() const { return outputs_; }

  /// T is one of Attribute's types. Whole numbers serve as reals.
  template <class T>
  std::optional<T> attribute(const std::string& name);

  int64_t integer(const std::string& name, int64_t otherwise);
  bool flag(const std::string& name, bool otherwise = false);
  float real(const std::string& name, float otherwise);
  std::string text(const std::string& name, const std::string& otherwise);
  std::vector<int64_t> integers(const std::string& name, std::vector<int64_t> otherwise = {});

  template <class Enum>
  Enum choice(const std::string& name, Enum otherwise) {
    const std::optional<std::string> word = attribute<std::string>(name);
    return word ? within(name, [&] { return parse_name<Enum>(*word); }) : otherwise;
  }

  /// A list that was an attribute until `input_since` and a constant input from that opset on.
  std::optional<std::vector<int64_t>> moved_integers(const std::string& name, std::size_t position,
                                                     int64_t input_since);
  std::vector<int64_t> required_integers(const std::string& name, std::size_t position,
                                         int64_t input_since);
  /// The same for one number that is data. None unless an instruction can carry it: it must be
  /// stored in the model, and exact in fp32.
  std::optional<float> moved_real(const std::string& name, std::size_t position,
                                  int64_t input_since, float otherwise);

  /// Refuses an attribute that has another value than `supported`.
  void require(const std::string& name, int64_t supported);
  /// Accepts an attribute that cannot change the result of inference.
  void allow(const std::string& name) { attributes_read_.insert(name); }

  Shape shape(ValueId id) const { return graph_.values.at(id).shape; }
  int64_t rank(ValueId id) const { return std::ssize(graph_.values.at(id).shape); }
  ElementType type(ValueId id) const { return graph_.values.at(id).type; }

  bool is_constant(ValueId id) const { return graph_.values.at(id).constant.has_value(); }
  /// The elements of a constant; none if the file lacks them.
  std::optional<Tensor> elements(ValueId id) const;
  /// The same where no stand-in could give the right cycles.
  Tensor required_elements(ValueId id) const { return read_constant(graph_.values.at(id)); }

  /// The result has the first operand's type unless told.
  ValueId emit(Primitive primitive, std::vector<ValueId> operands,
               std::optional<ElementType> result_type = std::nullopt);
  /// An arithmetic intermediate, which is not rounded to the network's precision.
  ValueId emit_internal(Primitive primitive, std::vector<ValueId> operands);
  /// A copy of a constant that the network makes as it runs, so that it can stay on chip.
  ValueId emit_copy(ValueId id);
  /// Builds another operator on `operands`, with this call's attributes.
  ValueId emit_operator(std::string_view op, std::vector<ValueId> operands,
                        std::optional<int64_t> opset = std::nullopt);
  /// Emits nothing if the shape is the same.
  ValueId reshape(ValueId id, Shape new_shape);
  ValueId constant(Tensor tensor) { return graph_.add_constant(std::move(tensor)); }
  ValueId lazy_constant(Shape sizes, ElementType element_type, std::function<Tensor()> make);
  /// Coefficients that are made when first read, and stay fp32.
  ValueId coefficients(const Shape& sizes, std::function<std::vector<double>()> make);
  ValueId coefficient(double number);

  /// Lets a Conv multiply the integers behind a value that is a constant.
  void note_dequantized(ValueId id, const Dequantized& origin) {
    if (graph_.values.at(id).constant) graph_.dequantized[id] = origin;
  }

  /// Says how the model stores a value, if that is a constant.
  void note_stored(ValueId id, QuantizedBits bits) {
    if (graph_.values.at(id).constant) graph_.values[id].stored = bits;
  }

  void add_macs(int64_t macs);
  void warn(const std::string& warning);
  /// For what holds of the whole network.
  void warn_once(const std::string& warning);

  void refuse_unread() const;

 private:
  Graph& graph_;
  const OperatorCall& call_;
  std::vector<ValueId> inputs_;
  int64_t source_;
  int64_t opset_;
  GivenInputs& given_;
  std::map<std::size_t, ValueId> outputs_;
  std::vector<bool> inputs_read_;
  std::set<std::string> attributes_read_;
};

/// The position of an axis that may count from the end. Refuses one out of range.
int64_t resolve_axis(int64_t axis, int64_t rank);

}  // namespace stridesim::graph
