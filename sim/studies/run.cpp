#include "studies/run.hpp"

#include <set>

#include "base/error.hpp"
#include "isa/verifier/verifier.hpp"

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

}  // namespace

isa::Program compile_verified(const graph::Graph& lowered, const Target& target) {
  isa::Program program = compiler::compile(lowered, target.hardware);
  program.lowering = name_of(target.lowering);
  try {
    isa::verify(program, target.hardware);
  } catch (const Error& error) {
    throw InternalFault(std::string("the compiled program fails verification: ") + error.what());
  }
  return program;
}

isa::Program build_program(const graph::Graph& source, const Target& target) {
  const graph::Graph lowered =
      target.lower(source, target.hardware, target.lowering, target.precision);
  pass_on_warnings(source, lowered, target);
  return compile_verified(lowered, target);
}

runner::Result run(const graph::Graph& source, const Target& target,
                   const runner::RunOptions& options) {
  return runner::simulate(build_program(source, target), target.hardware, options);
}

}  // namespace stridesim::studies
