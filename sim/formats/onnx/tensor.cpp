// The elements of a TensorProto, wherever they are kept.

#include <onnx/onnx_pb.h>

#include <cstring>

#include "formats/onnx/external_data.hpp"
#include "formats/onnx/file.hpp"
#include "formats/tensor/stored_size.hpp"
#include "graph/onnx_types.hpp"

namespace stridesim::formats {
namespace {

using SharedProto = std::shared_ptr<const onnx::TensorProto>;

/// The packed bytes of a tensor, which are written out on request.
struct Content {
  int64_t bytes = 0;
  std::function<void(std::span<std::byte>)> write;
  graph::Constant::ReadBytes read_part;  ///< Of one that was left in its file.
};

int64_t packed_bytes(ElementType type, const Shape& shape) {
  return is_4_bit(type) ? ceil_div(element_count(shape), 2) : element_count(shape) * bytes_of(type);
}

Content content_in(const StoredBytes& stored) {
  const auto read_part = [stored](int64_t first_byte, std::span<std::byte> to) {
    stored.file->read(stored.offset + first_byte, to);
  };
  return {stored.count, std::bind_front(read_part, 0), read_part};
}

/// A field holds narrow types widened, so this keeps the low bytes of each entry.
template <class Field>
Content content_in(const SharedProto& proto, const Field& field, int64_t entry_bytes) {
  return {static_cast<int64_t>(field.size()) * entry_bytes,
          [proto, &field, entry_bytes](std::span<std::byte> to) {
            if (entry_bytes == sizeof field[0]) {
              std::memcpy(to.data(), field.data(), to.size());
              return;
            }
            for (int i = 0; i < std::ssize(field); ++i)
              std::memcpy(&to[i * entry_bytes], &field[i], entry_bytes);
          }};
}

Content inline_content(const SharedProto& proto, ElementType type) {
  const int64_t bytes = bytes_of(type);
  if (!proto->raw_data().empty()) return content_in(proto, proto->raw_data(), 1);
  switch (type) {
    case ElementType::fp32: return content_in(proto, proto->float_data(), bytes);
    case ElementType::fp64: return content_in(proto, proto->double_data(), bytes);
    case ElementType::int64: return content_in(proto, proto->int64_data(), bytes);
    case ElementType::uint32:
    case ElementType::uint64: return content_in(proto, proto->uint64_data(), bytes);
    default: return content_in(proto, proto->int32_data(), bytes);
  }
}

ExternalData external_data_of(const onnx::TensorProto& proto) {
  ExternalData data;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") data.location = entry.value();
    if (entry.key() == "offset") data.offset_bytes = parse_integer(entry.value());
    if (entry.key() == "length") data.length_bytes = parse_integer(entry.value());
  }
  return data;
}

/// Gives each 4-bit element a byte, in place. The first of a pair is in the low bits.
void unpack_pairs(Tensor& tensor) {
  const int sign_bit = is_unsigned(tensor.type()) ? 0 : 8;
  for (int64_t i = tensor.count() - 1; i >= 0; --i) {
    const int bits = std::to_integer<int>(tensor.data()[i / 2] >> (i % 2 * 4)) & 15;
    tensor.data()[i] = static_cast<std::byte>((bits ^ sign_bit) - sign_bit);
  }
}

graph::Constant elements_in(const Content& content, ElementType type, const Shape& shape) {
  const int64_t needed = packed_bytes(type, shape);
  if (content.bytes == 0 && needed > 0) throw graph::AbsentData("", "its data was emptied");
  if (content.bytes != needed) throw wrong_size(shape, type, content.bytes, needed);
  if (content.read_part && needed > 0 && !is_4_bit(type)) return {type, shape, content.read_part};
  return graph::Constant([=] {
    Tensor tensor(type, shape);
    if (needed > 0) content.write({tensor.data(), tensor.data() + needed});
    if (is_4_bit(type)) unpack_pairs(tensor);
    return tensor;
  });
}

}  // namespace

StoredTensor open_tensor(const SharedProto& proto, const std::string& path,
                         const std::optional<StoredBytes>& raw_data) {
  const ElementType type = graph::from_onnx_type(proto->data_type());
  const Shape shape(proto->dims().begin(), proto->dims().end());
  check_shape(shape);
  try {
    if (proto->data_location() == onnx::TensorProto::EXTERNAL) {
      const StoredBytes stored =
          open_external(external_data_of(*proto), path, packed_bytes(type, shape));
      return {shape, type, elements_in(content_in(stored), type, shape)};
    }
    const bool is_left = raw_data && raw_data->count > 0;
    return {
        shape, type,
        elements_in(is_left ? content_in(*raw_data) : inline_content(proto, type), type, shape)};
  } catch (const graph::AbsentData& why) {
    const std::string absence = fmt::format("tensor '{}': {}", proto->name(), why.what());
    const auto refuse = [absence]() -> Tensor { throw graph::AbsentData("", absence); };
    return {shape, type, graph::Constant(refuse), absence};
  }
}

}  // namespace stridesim::formats
