#include "formats/workload.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "formats/onnx/import.hpp"
#include "formats/scalesim/topology.hpp"
#include "formats/tflite/import.hpp"

namespace stridesim::formats {
namespace {

constexpr std::string_view kWorkloadFolder = "workloads";

}  // namespace

graph::Graph load_workload(const std::string& name_or_path, const LoadOptions& options) {
  if (const auto text = find_shipped(kWorkloadFolder, name_or_path)) {
    return parse_yaml_workload(*text, name_or_path, options);
  }
  const std::string& path = name_or_path;
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return import_onnx(open_onnx_model(path), path, options);
  if (extension == ".tflite")
    return import_tflite(read_file(path, kTfliteLimitBytes), path, options);
  if (extension == ".yaml" || extension == ".yml") {
    return parse_yaml_workload(read_file(path, kYamlLimitBytes), path, options);
  }
  if (extension == ".csv") {
    return parse_topology_workload(read_file(path, kTopologyLimitBytes), path, options);
  }
  throw Error(path,
              fmt::format("a workload is an .onnx, .tflite, .yaml or .csv file, or one of: {}",
                          joined(shipped_names(kWorkloadFolder), ", ")));
}

graph::Draft load_draft(const std::string& name_or_path, const LoadOptions& options) {
  try {
    return {.graph = load_workload(name_or_path, options)};
  } catch (const graph::IncompleteNetwork& refusal) {
    return refusal.draft();
  }
}

}  // namespace stridesim::formats
