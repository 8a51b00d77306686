#include "formats/onnx/mapping.hpp"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <functional>

#include "base/error.hpp"
#include "formats/onnx/external_data.hpp"

namespace stridesim::formats {
namespace {

using Bytes = std::span<const std::byte>;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

class MappedFile {
 public:
  explicit MappedFile(const std::string& path) {
    const auto size = static_cast<std::size_t>(onnx_file_bytes(path));
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* pages = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    const std::string reason = std::strerror(errno);
    if (file >= 0) close(file);
    if (pages == MAP_FAILED) throw Error(path, "cannot read it: " + reason);
    bytes_ = {static_cast<std::byte*>(pages), size};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

  Bytes bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

CodedInputStream stream_over(Bytes bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

/// Parses `bytes` into `message`, except that the content of field `number` goes to `divert`.
bool parse_except(Bytes bytes, google::protobuf::MessageLite& message, int number,
                  const std::function<bool(Bytes)>& divert) {
  int merged = 0;
  const auto merge_up_to = [&](int end) {
    CodedInputStream part = stream_over(bytes.subspan(merged, end - merged));
    return message.MergeFromCodedStream(&part) && part.ConsumedEntireMessage();
  };
  CodedInputStream fields = stream_over(bytes);
  for (int start = 0; start < std::ssize(bytes); start = fields.CurrentPosition()) {
    const std::uint32_t tag = fields.ReadTag();
    if (tag != Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&fields, tag)) return false;
      continue;
    }
    int length = 0;
    if (!fields.ReadVarintSizeAsInt(&length) || !fields.Skip(length) || !merge_up_to(start))
      return false;
    merged = fields.CurrentPosition();
    if (!divert(bytes.subspan(merged - length, length))) return false;
  }
  return merge_up_to(static_cast<int>(bytes.size()));
}

}  // namespace

MappedModel map_onnx_model(const std::string& path) {
  struct Contents {
    explicit Contents(const std::string& source) : file(source) {}

    MappedFile file;
    onnx::ModelProto message;
  };
  const auto contents = std::make_shared<Contents>(path);
  onnx::ModelProto& message = contents->message;
  MappedModel model{.message = {contents, &message}};

  const auto parse_initializer = [&](Bytes bytes) {
    onnx::TensorProto* tensor = message.mutable_graph()->add_initializer();
    return parse_except(bytes, *tensor, onnx::TensorProto::kRawDataFieldNumber, [&](Bytes data) {
      model.raw_data[tensor] = data;
      return true;
    });
  };
  const auto parse_graph = [&](Bytes bytes) {
    return parse_except(bytes, *message.mutable_graph(), onnx::GraphProto::kInitializerFieldNumber,
                        parse_initializer);
  };
  const bool parsed = parse_except(contents->file.bytes(), message,
                                   onnx::ModelProto::kGraphFieldNumber, parse_graph);
  require_whole_model(path, message, parsed);
  return model;
}

std::set<std::string> external_files(const std::string& path) {
  std::set<std::string> files;
  const auto add = [&](const onnx::TensorProto& tensor) {
    for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
      if (entry.key() != "location") continue;
      files.insert(locate_external(entry.value(), std::filesystem::path(path).parent_path()));
    }
  };
  const MappedModel model = map_onnx_model(path);
  for (const onnx::TensorProto& tensor : model.message->graph().initializer()) add(tensor);
  for (const onnx::NodeProto& node : model.message->graph().node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) add(attribute.t());
  }
  return files;
}

}  // namespace stridesim::formats
