#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "base/sparsity.hpp"
#include "graph/constant.hpp"
#include "graph/primitives.hpp"
#include "stridesim/error.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::graph {

inline constexpr int64_t kRankLimit = 8;
inline constexpr int64_t kElementLimit = int64_t{1} << 32;  ///< In one tensor.
inline constexpr int64_t kNodeLimit = 100'000;              ///< Source nodes in one network.

using ValueId = int64_t;
inline constexpr ValueId kNoValue = -1;

/// The refusal of reading a constant whose file gives its shape, but not its elements.
struct AbsentData : Error {
  using Error::Error;
};

struct Value {
  Shape shape;
  ElementType type = ElementType::fp32;
  std::optional<Constant> constant;     ///< May hold another type, which its reader converts.
  bool internal = false;                ///< It stays fp32, as inside one source operator.
  std::optional<QuantizedBits> stored;  ///< Of a constant that the model holds quantised.
};

/// The elements of a constant value, in the value's type.
Tensor read_constant(const Value& value);

/// The integers behind a real value: it is (stored − zero point) · scale.
struct Dequantized {
  ValueId stored = kNoValue;
  std::vector<Quantization> quantizations;  ///< One in all, or one for each position along `axis`.
  int64_t axis = 0;
};

struct Node {
  Primitive primitive;
  std::vector<ValueId> inputs;
  ValueId output = kNoValue;
  int64_t source = 0;        ///< An index into Graph::sources.
  bool serves_conv = false;  ///< A Pad or StrideSlice that a lowering put in front of a Conv.
  bool in_load = false;      ///< Such a step, done in the Conv's tile loads.
};

/// A node of the user's file.
struct SourceNode {
  std::string name;
  std::string op;
  int64_t macs = 0;
  std::optional<int64_t> folded_into;  ///< The source node that now does its work.
  std::string lowering;                ///< If it needs one: its lowering, once decided.
  bool is_constant = false;            ///< Its result is known without running the network.
  std::vector<Window> windows;         ///< If it has a lowering: its Conv's windows before that.
  Sparsity sparsity;                   ///< What the file says of its weights.
  Shape input;                         ///< With `windows`: the shape that they moved over.
  bool may_overflow = false;           ///< In fp16, without changing the model's answer.
};

/// A network input or output.
struct Terminal {
  std::string name;
  ValueId value = kNoValue;
  ElementType model_type = ElementType::fp32;
  /// The tensor that was given for an input of weights or other parameters. The program then brings
  /// it along and does not ask for it, but treats it as any input.
  std::optional<Constant> preset;
};

/// A tensor that the user's file names. A value can have several names.
struct NamedValue {
  std::string name;
  ValueId value = kNoValue;
  bool is_channels_last = false;  ///< The file has the value's second axis last.
};

/// The value that holds every nth position of another, from the first.
struct Thinned {
  ValueId value = kNoValue;
  Shape steps;
};

/// Each value is a constant, a network input, or the output of one node. Nodes come after the
/// nodes that they read, and those of one source node stand together.
struct Graph {
  std::string origin;  ///< The file or shipped name, for messages.
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<SourceNode> sources;
  std::vector<Terminal> inputs;
  std::vector<Terminal> outputs;
  /// Those that are not constants, in the order of their making. The passes keep every ValueId.
  std::shared_ptr<const std::vector<NamedValue>> names =
      std::make_shared<std::vector<NamedValue>>();
  /// The values whose node a pass has dropped, and the values that hold the same elements.
  std::map<ValueId, ValueId> aliases;
  /// The values of which only some pixels are made.
  std::map<ValueId, Thinned> thinned;
  std::vector<std::string> warnings;
  std::optional<int64_t> opset;       ///< That of an ONNX file.
  bool has_row_major_inputs = false;  ///< The file's images are channels-last already.
  /// Why the network has timing but no values. Empty if every constant has its elements.
  std::string absent_data;

  /// The constants that were folded from quantised ones, which a Conv can multiply as they were.
  std::map<ValueId, Dequantized> dequantized;

  /// Refuses a shape past the limits.
  ValueId add_value(Value value);
  ValueId add_constant(Tensor tensor);

  /// Appends a node and gives its output, which has the first input's type unless told. If every
  /// input is a constant, the result is a lazy constant and there is no node.
  ValueId add(Primitive primitive, std::vector<ValueId> operands, int64_t source,
              std::optional<ElementType> type = std::nullopt);

  /// The inputs without a preset.
  std::vector<Terminal> fed_inputs() const;

  /// Null for kNoValue, as infer_shape takes them.
  std::vector<const Shape*> shapes_of(const std::vector<ValueId>& operands) const;

  /// "node 'conv1' (Conv)", for messages.
  std::string describe_source(int64_t source) const;
};

/// Refuses a network that has timing but no values.
void require_values(const Graph& graph);

/// How many node inputs and network outputs read each value.
std::vector<int64_t> count_readers(const Graph& graph);

/// Raises an InternalFault unless the graph keeps the rules above and every shape is as inferred.
void verify(const Graph& graph);

}  // namespace stridesim::graph
