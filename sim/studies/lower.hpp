#pragma once

#include <string>
#include <vector>

#include "base/window.hpp"
#include "lowering/options.hpp"

namespace stridesim::studies {

struct RewrittenConv {
  std::string name;
  std::string op;
  std::vector<Window> before;
  std::vector<Window> after;
  std::vector<std::string_view> breaks;    ///< Hardware keys. conv.large_stride is stride > kernel.
  std::vector<std::string_view> rewrites;  ///< In the order in which they ran.
};

/// A node that may still be a convolution that the engine cannot run: its operator is unknown, or
/// it is a ConvTranspose and there are limits.
struct UncheckedNode {
  std::string name;
  std::string op;
};

struct LoweredModel {
  std::string source;
  std::string output;
  Lowering lowering = Lowering::slice;
  WindowLimits limits;
  std::vector<RewrittenConv> convs;
  std::vector<UncheckedNode> unchecked;
  int64_t added_nodes = 0;
  std::vector<std::string> data_files;  ///< Copies of external data, written beside the output.
  std::vector<std::string> warnings;
};

/// The lowerings that `lower_model` takes, as a list for people.
std::string graph_lowering_names();

/// Writes the ONNX model at `source` to `output`, with no convolution left that has stride >
/// kernel or breaks the hardware's window limits, unless it is among the unchecked nodes. `fused`
/// gives the same graph as `slice`; `none` and `auto` are refused.
LoweredModel lower_model(const std::string& source, const std::string& output, Lowering lowering,
                         const isa::Hardware& hardware);

}  // namespace stridesim::studies
