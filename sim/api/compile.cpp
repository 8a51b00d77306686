#include "stridesim/stridesim.hpp"
#include "studies/run.hpp"

namespace stridesim {

struct LoweredNetwork::State {
  graph::Graph graph;
  studies::Target target;
  bool has_values = true;
};

const std::vector<std::string>& LoweredNetwork::warnings() const { return state_->graph.warnings; }

LoweredNetwork lower(const Network& network, const Hardware& hardware, Lowering lowering,
                     Precision precision) {
  const graph::Graph& source = network.graph();
  return LoweredNetwork(std::make_shared<LoweredNetwork::State>(LoweredNetwork::State{
      .graph = compiler::lower(source, hardware.keys(), lowering, precision),
      .target = {hardware.keys(), lowering, precision},
      .has_values = compiler::has_values(source, hardware.keys(), precision)}));
}

Program compile(const LoweredNetwork& network) {
  const LoweredNetwork::State& state = *network.state_;
  auto code = std::make_shared<isa::Program>(studies::compile_verified(state.graph, state.target));
  return {std::move(code), Hardware(state.target.hardware), state.has_values};
}

}  // namespace stridesim
