#pragma once

#include <optional>

#include "base/element.hpp"
#include "formats/tflite/table.hpp"

// The part of TensorFlow Lite's schema that we read, with every index and size checked.
namespace stridesim::formats::tflite {

struct TensorEntry {
  std::string name;  ///< Made unique.
  ElementType type = ElementType::fp32;
  std::string lack;  ///< Why it cannot be read, if it cannot.
  Shape shape;
  Shape signature;        ///< The shape, with −1 for each dynamic size.
  std::string_view data;  ///< Empty unless it is a constant.
  bool is_variable = false;
  /// None, one in all, or one for each position along `quantized_axis`.
  std::vector<Quantization> quantizations;
  int64_t quantized_axis = 0;

  bool is_quantized() const { return !quantizations.empty(); }
};

struct OperatorEntry {
  std::optional<int64_t> builtin;  ///< None for a custom operator.
  std::string custom_name;
  std::vector<const TensorEntry*> inputs;  ///< Null for one that is left out.
  std::vector<const TensorEntry*> outputs;
  Table options;
};

/// A file's first subgraph, which is the network. The bytes must outlive it.
class Model {
 public:
  explicit Model(std::string_view bytes);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  const std::vector<TensorEntry>& tensors() const { return tensors_; }
  const std::vector<OperatorEntry>& operators() const { return operators_; }
  const std::vector<const TensorEntry*>& inputs() const { return inputs_; }
  const std::vector<const TensorEntry*>& outputs() const { return outputs_; }

 private:
  std::vector<const TensorEntry*> tensors_at(const std::vector<int64_t>& indices,
                                             bool may_skip = false) const;
  OperatorEntry read_operator(const Table& table, const std::vector<Table>& codes) const;

  Table::File file_;
  std::vector<TensorEntry> tensors_;
  std::vector<OperatorEntry> operators_;
  std::vector<const TensorEntry*> inputs_;
  std::vector<const TensorEntry*> outputs_;
};

}  // namespace stridesim::formats::tflite
