#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "stridesim/error.hpp"

// The hardware's `limits.*` keys. They bind Convs with spatial axes, and not matrix products.
namespace stridesim::lowering {

/// One reason why the hardware cannot run a source node.
struct Objection {
  int64_t source = 0;
  Grounds grounds;
  std::string reason;  ///< With the remedy.
};

/// The limits that the network breaks as its file spells it.
std::vector<Objection> limits_broken_by_source(const graph::Graph& source,
                                               const isa::Hardware& hardware);

/// The limits that the rewritten Convs of a lowered graph break.
std::vector<Objection> limits_broken_by_lowering(const graph::Graph& lowered,
                                                 const isa::Hardware& hardware);

/// Whether a source operator is a convolution, by its name in ONNX or TensorFlow Lite.
bool names_conv(std::string_view op);

}  // namespace stridesim::lowering
