#include "studies/run.hpp"

#include <set>

#include "base/error.hpp"
#include "isa/verifier/verifier.hpp"
#include "runner/timing.hpp"

namespace stridesim::studies {
namespace {

void pass_on_warnings(const graph::Graph& source, const graph::Graph& lowered,
                      const Target& target) {
  if (!target.warn) return;
  const std::set<std::string> known(source.warnings.begin(), source.warnings.end());
  for (const std::string& warning : lowered.warnings) {
    if (!known.contains(warning)) target.warn(warning);
  }
}

std::vector<int64_t> time_layers(const isa::Program& program, const isa::Hardware& hardware) {
  std::vector<int64_t> cycles;
  try {
    for (const runner::LayerResult& layer : runner::simulate_timing(program, hardware).layers) {
      cycles.push_back(layer.counters.cycles);
    }
  } catch (const Error& fault) {
    if (fault.grounds().kind == RefusalKind::host) throw;
    throw InternalFault(std::string("a trial program faults: ") + fault.what());
  }
  return cycles;
}

}  // namespace

compiler::Compiled build(const graph::Graph& source, const Target& target) {
  compiler::Request request{target.hardware, target.lowering, target.precision, target.pins.get()};
  if (target.with_trials) request.stopwatch = time_layers;
  compiler::Compiled compiled =
      target.lower
          ? compiler::compile_lowered(
                target.lower(source, target.hardware, target.lowering, target.precision), request)
          : compiler::compile(source, request);
  pass_on_warnings(source, compiled.lowered, target);
  try {
    isa::verify(compiled.program, target.hardware);
  } catch (const Error& error) {
    throw InternalFault(std::string("the compiled program fails verification: ") + error.what());
  }
  return compiled;
}

isa::Program build_program(const graph::Graph& source, const Target& target) {
  return build(source, target).program;
}

runner::Result run(const graph::Graph& source, const Target& target,
                   const runner::RunOptions& options) {
  return runner::simulate(build_program(source, target), target.hardware, options);
}

}  // namespace stridesim::studies
