#include "stridesim/stridesim.hpp"
#include "studies/run.hpp"

namespace stridesim {

// Lowerings and schedules are decided together, so `compile` starts from the source again.
struct LoweredNetwork::State {
  Network source;
  studies::Target target;
  std::vector<std::string> warnings;
};

const std::vector<std::string>& LoweredNetwork::warnings() const { return state_->warnings; }

LoweredNetwork lower(const Network& network, const Hardware& hardware, Lowering lowering,
                     Precision precision) {
  graph::Graph lowered = compiler::lower(network.graph(), hardware.keys(), lowering, precision);
  const studies::Target target{hardware.keys(), lowering, precision};
  return LoweredNetwork(std::make_shared<LoweredNetwork::State>(
      LoweredNetwork::State{network, target, std::move(lowered.warnings)}));
}

Program compile(const LoweredNetwork& network, Objective objective) {
  const graph::Graph& source = network.state_->source.graph();
  studies::Target target = network.state_->target;
  target.objective = objective;
  return {std::make_shared<isa::Program>(studies::build_program(source, target)),
          Hardware(target.hardware),
          compiler::has_values(source, target.hardware, target.precision)};
}

}  // namespace stridesim
