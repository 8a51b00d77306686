#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <vector>

namespace stridesim::formats {

/// Visits every message of type Part in `message`, however deep in subgraphs and functions.
template <class Part>
void for_each_part(const google::protobuf::Message& message,
                   const std::function<void(const Part&)>& visit) {
  if (const auto* part = dynamic_cast<const Part*>(&message)) visit(*part);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      for_each_part(reflection.GetMessage(message, field), visit);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      for_each_part(reflection.GetRepeatedMessage(message, field, i), visit);
    }
  }
}

}  // namespace stridesim::formats
