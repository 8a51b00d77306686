#pragma once

#include "formats/onnx/mapping.hpp"
#include "formats/workload.hpp"

namespace stridesim::formats {

/// The graph of a model that was read from `path`. Its constants share the model's memory.
graph::Graph import_onnx(const MappedModel& model, const std::string& path,
                         const LoadOptions& options = {});

}  // namespace stridesim::formats
