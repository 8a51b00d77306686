#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "graph/operators/context.hpp"

namespace stridesim::graph {

/// One of the functions that a recurrent operator's `activations` can name, or a fused product's.
class GateActivation {
 public:
  /// With the alpha and beta that ONNX's operator of that name has by default, unless `stated`.
  explicit GateActivation(std::string_view name, const std::vector<double>& stated = {});

  /// In the type of x.
  ValueId operator()(Context& call, ValueId x) const;
  ValueId in_fp32(Context& call, ValueId x) const;

 private:
  friend std::vector<GateActivation> stated_activations(Context& call, bool is_plain_rnn);

  std::size_t kind_;
  std::array<float, 2> parameters_;  ///< Alpha and beta.
};

/// Those that the call names. Each takes what it needs from the lists of alphas and betas, in turn.
std::vector<GateActivation> stated_activations(Context& call, bool is_plain_rnn);

}  // namespace stridesim::graph
