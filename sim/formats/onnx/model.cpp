#include "formats/onnx/model.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <functional>

#include "base/error.hpp"

namespace stridesim::formats {
namespace {

using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

/// Parses the next `bytes` into `message`, except that `divert` takes each field `number` from the
/// stream, given its length.
bool parse_except(CodedInputStream& stream, int bytes, google::protobuf::MessageLite& message,
                  int number, const std::function<bool(int)>& divert) {
  const CodedInputStream::Limit outer = stream.PushLimit(bytes);
  std::string others;
  {
    google::protobuf::io::StringOutputStream sink(&others);
    google::protobuf::io::CodedOutputStream copy(&sink);
    while (stream.BytesUntilLimit() > 0) {
      const std::uint32_t tag = stream.ReadTag();
      int length = 0;
      const bool is_taken = tag != Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)
                                ? Wire::SkipField(&stream, tag, &copy)
                                : stream.ReadVarintSizeAsInt(&length) &&
                                      length <= stream.BytesUntilLimit() && divert(length);
      if (!is_taken) return false;
    }
  }
  stream.PopLimit(outer);
  return message.MergeFromString(others);
}

}  // namespace

OpenModel open_onnx_model(const std::string& path) {
  onnx_file_bytes(path);
  const auto file = std::make_shared<const StoredFile>(path, /*held=*/true);
  google::protobuf::io::FileInputStream input(file->descriptor());
  CodedInputStream stream(&input);
  const auto message = std::make_shared<onnx::ModelProto>();
  OpenModel model{.message = message};
  const auto parse_initializer = [&](int bytes) {
    onnx::TensorProto* tensor = message->mutable_graph()->add_initializer();
    return parse_except(stream, bytes, *tensor, onnx::TensorProto::kRawDataFieldNumber,
                        [&](int count) {
                          model.raw_data[tensor] = {file, stream.CurrentPosition(), count};
                          return stream.Skip(count);
                        });
  };
  const auto parse_graph = [&](int bytes) {
    return parse_except(stream, bytes, *message->mutable_graph(),
                        onnx::GraphProto::kInitializerFieldNumber, parse_initializer);
  };
  const bool parsed = parse_except(stream, static_cast<int>(file->bytes()), *message,
                                   onnx::ModelProto::kGraphFieldNumber, parse_graph);
  file->require_unchanged();
  require_whole_model(path, *message, parsed);
  return model;
}

}  // namespace stridesim::formats
