#pragma once

#include "base/window.hpp"

namespace stridesim::graph {

/// What a lowering makes of one spatial axis of a Conv, in the order in which it happens. Each step
/// does nothing by default. The simulated graph and the ONNX that `lower` writes both follow it.
struct AxisRewrite {
  int64_t pad_before = 0;  ///< A Pad node in front of the Conv.
  int64_t pad_after = 0;
  Window slice;            ///< A StrideSlice node, which packs each window's taps side by side.
  int64_t zero_taps = 0;   ///< Added to the end of each filter.
  Window conv;             ///< The Conv's own window from now on.
  int64_t keep_every = 1;  ///< Only every nth output is kept, from the first.

  bool pads() const { return pad_before > 0 || pad_after > 0; }
  bool slices() const { return slice != Window{}; }
  bool grows_filters() const { return zero_taps > 0; }
  bool drops_outputs() const { return keep_every > 1; }
};

}  // namespace stridesim::graph
