#pragma once

#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/window.hpp"

namespace stridesim::studies {

/// The lowerings that can be written as a graph. `fused` is the same graph as `slice`.
enum class GraphLowering { slice, fused, inflate, subsample };
constexpr auto names_of(GraphLowering /*tag*/) {
  return spelled("slice", "fused", "inflate", "subsample");
}

struct RewrittenConv {
  std::string name;
  std::string op;
  std::vector<Window> before;
  std::vector<Window> after;
};

struct LoweredModel {
  std::string source;
  std::string output;
  GraphLowering lowering = GraphLowering::slice;
  std::vector<RewrittenConv> convs;
  int64_t added_nodes = 0;
  std::vector<std::string> data_files;  ///< Copies of external data, written beside the output.
  std::vector<std::string> warnings;
};

/// Writes the ONNX model at `source` to `output`, with no convolution left that has stride >
/// kernel.
LoweredModel lower_model(const std::string& source, const std::string& output,
                         GraphLowering lowering);

}  // namespace stridesim::studies
