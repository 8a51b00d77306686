#include "formats/tflite/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"

namespace stridesim::formats::tflite {
namespace {

// The places of the schema's fields in their tables.
enum ModelField { kVersion, kOperatorCodes, kSubgraphs, kBuffers = 4 };
enum SubgraphField { kTensors, kGraphInputs, kGraphOutputs, kOperators };
enum TensorField {
  kShape,
  kType,
  kBuffer,
  kName,
  kQuantization,
  kIsVariable,
  kSparsity,
  kSignature
};
enum QuantizationField { kScales = 2, kZeroPoints, kDetailsType, kQuantizedAxis = 6 };
enum BufferField { kData, kOffset, kSize };
enum CodeField { kOneByteCode, kCustomName, kBuiltinCode = 3 };
enum OperatorField { kCodeIndex, kInputs, kOutputs, kOptions = 4 };

constexpr std::uint32_t kSchemaVersion = 3;
constexpr int64_t kCustomCode = 32;

template <class T>
const T& entry_at(const std::vector<T>& list, int64_t index, std::string_view what) {
  if (index >= 0 && index < std::ssize(list)) return list[index];
  throw Error("",
              fmt::format("it is corrupt: it names {} {}, but has {}", what, index, list.size()));
}

void read_type(std::size_t code, TensorEntry& tensor) {
  constexpr auto kTypes = spelled("fp32", "fp16", "int32", "uint8", "int64", "string", "bool",
                                  "int16", "complex64", "int8", "fp64", "complex128", "uint64",
                                  "resource", "variant", "uint32", "uint16", "packed int4", "bf16");
  const std::string_view name = code < kTypes.size() ? kTypes[code] : "unknown";
  if (std::ranges::count(names_of(ElementType{}), name) > 0) {
    tensor.type = parse_name<ElementType>(name);
  } else {
    tensor.lack = fmt::format("its type ({}) is not supported", name);
  }
}

void read_quantizations(const Table& table, TensorEntry& tensor) {
  if (table.flag(kDetailsType)) tensor.lack = "its custom quantisation is not supported";
  const std::vector<float> scales = table.list<float>(kScales);
  const std::vector<int64_t> zero_points = table.list<int64_t>(kZeroPoints);
  // Floats may keep the ranges that they were calibrated to, and plain integers a scale of 0.
  if (is_float(tensor.type) || bytes_of(tensor.type) > 2 || scales == std::vector{0.0F}) return;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    const int64_t zero_point = zero_points.empty() ? 0 : zero_points[i % zero_points.size()];
    const auto place = static_cast<double>(zero_point);
    if (!std::isfinite(scales[i]) || scales[i] < 0 || place < lowest_value(tensor.type) ||
        place > highest_value(tensor.type)) {
      tensor.lack =
          fmt::format("its scale ({}) or zero point ({}) is out of range", scales[i], zero_point);
    }
    tensor.quantizations.push_back({scales[i], zero_point});
  }
  tensor.quantized_axis = table.number<std::int32_t>(kQuantizedAxis);
}

/// A buffer's bytes lie in it, or else after the FlatBuffer.
std::string_view data_of(const Table& buffer, std::string_view file) {
  const auto offset = buffer.number<std::uint64_t>(kOffset);
  const auto size = buffer.number<std::uint64_t>(kSize);
  if (offset <= 1) return buffer.bytes(kData);
  if (offset <= file.size() && size <= file.size() - offset) return file.substr(offset, size);
  throw Error("", "it is truncated or corrupt: a buffer lies past its end");
}

void check_size(const TensorEntry& tensor) {
  int64_t bytes = bytes_of(tensor.type);
  for (const int64_t size : tensor.shape) {
    if (size < 0) throw Error("", fmt::format("its shape has a size of {}", size));
    bytes = saturating_mul(bytes, size);
  }
  if (!tensor.lack.empty() || tensor.data.empty() || bytes == std::ssize(tensor.data)) return;
  throw Error("", fmt::format("it has {} bytes, but {} of {} takes {}", tensor.data.size(),
                              describe(tensor.shape), name_of(tensor.type), bytes));
}

TensorEntry read_tensor(const Table& table, const std::vector<Table>& buffers,
                        std::string_view file) {
  TensorEntry tensor{.name = table.text(kName),
                     .shape = table.integers(kShape),
                     .signature = table.integers(kSignature),
                     .is_variable = table.flag(kIsVariable)};
  if (tensor.signature.size() != tensor.shape.size()) tensor.signature = tensor.shape;
  read_type(table.number<std::uint8_t>(kType), tensor);
  read_quantizations(table.table(kQuantization), tensor);
  if (table.has(kSparsity)) tensor.lack = "sparse tensors are not supported";
  if (const auto buffer = table.number<std::uint32_t>(kBuffer); buffer != 0)
    tensor.data = data_of(entry_at(buffers, buffer, "buffer"), file);
  within(fmt::format("tensor '{}'", printable(tensor.name)), [&] { check_size(tensor); });
  return tensor;
}

/// Files that were stripped have no names, and converters repeat some.
void make_names_unique(std::vector<TensorEntry>& tensors) {
  std::set<std::string_view> taken;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    std::string& name = tensors[index].name;
    while (name.empty() || taken.contains(name)) name += fmt::format("#{}", index);
    taken.insert(name);
  }
}

std::string_view identified(std::string_view bytes) {
  constexpr std::size_t kHeaderBytes = 8;
  if (bytes.size() >= kHeaderBytes && flatbuffers::BufferHasIdentifier(bytes.data(), "TFL3"))
    return bytes;
  throw Error("", "it is not a TensorFlow Lite model: it lacks the identifier TFL3");
}

}  // namespace

Model::Model(std::string_view bytes) : file_(identified(bytes)) {
  const Table root = file_.root();
  if (const auto version = root.number<std::uint32_t>(kVersion); version != kSchemaVersion) {
    throw Error("", fmt::format("its schema has version {}, not {}", version, kSchemaVersion));
  }
  const Table network = entry_at(root.tables(kSubgraphs), 0, "subgraph");
  const std::vector<Table> buffers = root.tables(kBuffers);
  for (const Table& tensor : network.tables(kTensors))
    tensors_.push_back(read_tensor(tensor, buffers, bytes));
  make_names_unique(tensors_);
  const std::vector<Table> codes = root.tables(kOperatorCodes);
  for (const Table& call : network.tables(kOperators))
    operators_.push_back(read_operator(call, codes));
  inputs_ = tensors_at(network.integers(kGraphInputs));
  outputs_ = tensors_at(network.integers(kGraphOutputs));
}

std::vector<const TensorEntry*> Model::tensors_at(const std::vector<int64_t>& indices,
                                                  bool may_skip) const {
  std::vector<const TensorEntry*> found(indices.size());
  std::ranges::transform(indices, found.begin(), [&](int64_t index) {
    return may_skip && index == -1 ? nullptr : &entry_at(tensors_, index, "tensor");
  });
  return found;
}

OperatorEntry Model::read_operator(const Table& table, const std::vector<Table>& codes) const {
  const Table& code = entry_at(codes, table.number<std::uint32_t>(kCodeIndex), "operator code");
  OperatorEntry entry{.inputs = tensors_at(table.integers(kInputs), /*may_skip=*/true),
                      .outputs = tensors_at(table.integers(kOutputs)),
                      .options = table.table(kOptions)};
  // Old files have only the one-byte code, which stops at 127 in new ones.
  const int64_t builtin = std::max<int64_t>(code.number<std::uint8_t>(kOneByteCode),
                                            code.number<std::int32_t>(kBuiltinCode));
  if (builtin == kCustomCode) {
    entry.custom_name = code.text(kCustomName);
  } else {
    entry.builtin = builtin;
  }
  return entry;
}

}  // namespace stridesim::formats::tflite
