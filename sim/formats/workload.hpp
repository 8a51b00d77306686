#pragma once

#include <map>
#include <set>
#include <string>

#include "base/element.hpp"
#include "graph/network.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::formats {

/// A tensor that the user gave for a network input.
struct GivenTensor {
  std::string path;
  Tensor tensor;
};

struct LoadOptions {
  /// By input name. These fix dynamic sizes, and one that fits no input is refused by its path.
  std::map<std::string, GivenTensor> inputs;

  /// Dynamic sizes by name. A name that no input has is refused.
  std::map<std::string, int64_t> sizes;

  /// Rounds the output sizes of a SCALE-Sim topology down, as ONNX does, and not up.
  bool onnx_rounding = false;
  /// The tensors at which to end the network, in place of its outputs.
  std::vector<std::string> cut;

  /// If set, it gains the names of the network's dynamic sizes, and other `sizes` are ignored.
  std::set<std::string>* size_names = nullptr;
};

/// Reads a shipped network by name, or an .onnx, .tflite, .yaml or SCALE-Sim .csv file.
graph::Graph load_workload(const std::string& name_or_path, const LoadOptions& options = {});

/// The same, but a network with nodes that cannot be built is returned with its problems.
graph::Draft load_draft(const std::string& name_or_path, const LoadOptions& options = {});

/// Reads a YAML workload. `origin` names it in messages.
graph::Graph parse_yaml_workload(std::string_view text, const std::string& origin,
                                 const LoadOptions& options = {});

/// Reads a SCALE-Sim topology. Each row is a layer with an input and an output of its own.
graph::Graph parse_topology_workload(std::string_view text, const std::string& origin,
                                     const LoadOptions& options = {});

}  // namespace stridesim::formats
