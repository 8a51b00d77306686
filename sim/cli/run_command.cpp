#include <memory>

#include "base/error.hpp"
#include "base/huge_pages.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/traces.hpp"
#include "formats/program_file.hpp"
#include "isa/verifier/verifier.hpp"
#include "report/dump.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"

namespace stridesim::cli {
namespace {

struct RunArguments : SimulationArguments {
  DetailsArgument details;
  TraceArguments traces;
  std::optional<std::string> dump;

  std::vector<Option> options() {
    const Option dump_option{"--dump", "DIR", "Also write every simulated tensor as .npy", &dump};
    return options_of(options_of(SimulationArguments::options(), {details.option(), dump_option}),
                      traces.options());
  }
};

struct Simulation {
  isa::Program program;
  isa::Hardware hardware;
  std::optional<std::vector<Tensor>> inputs;
  std::function<void(const runner::SimulatedTensors&)> on_tensors;
  std::optional<runner::Result> timing;
};

Simulation from_network(const RunArguments& arguments) {
  Job job = arguments.load_job();
  if (arguments.dump && !job.with_values) throw Error("--dump", "a timing-only run has no tensors");
  ProgressLine progress("Trying schedules");
  job.target.progress = [&](double share) { progress.show(share); };
  studies::Built compiled = studies::build(job.source, job.target);
  Simulation simulation{std::move(compiled.program), job.target.hardware};
  simulation.timing = std::move(compiled.timing);
  simulation.inputs = arguments.inputs_of(job);
  if (!arguments.dump) return simulation;
  simulation.on_tensors = [folder = *arguments.dump, source = std::move(job.source),
                           lowered = std::move(compiled.lowered)](const auto& tensors) {
    for (const std::string& name : report::write_dump(folder, {source, lowered, tensors})) {
      warn("the hardware makes only the pixels of '" + printable(name) +
           "' that are read; in the dump, the others are the reference evaluator's");
    }
  };
  return simulation;
}

bool compiles_alike(const isa::Hardware& a, const isa::Hardware& b) {
  return a.weights_compression == b.weights_compression && a.weights_bits == b.weights_bits &&
         a.weights_sparsity == b.weights_sparsity && a.weights_tiled == b.weights_tiled &&
         a.sram_keeps_tiles == b.sram_keeps_tiles && a.sram_keeps_tensors == b.sram_keeps_tensors;
}

Simulation from_program(const RunArguments& arguments) {
  const std::string& path = arguments.workload;
  const auto settled = [&](const char* option) {
    return Error(option, path + " is already compiled; give this option to `compile`");
  };
  if (arguments.lowering) throw settled("--lowering");
  if (arguments.precision) throw settled("--precision");
  if (arguments.objective) throw settled("--objective");
  if (arguments.schedule) throw settled("--schedule");
  if (arguments.onnx_rounding) throw settled("--onnx-rounding");
  if (arguments.no_trials) throw settled("--no-trials");
  if (!arguments.sizes.empty()) throw settled("--dim");
  if (!arguments.cut.empty()) throw settled("--cut");
  if (arguments.dump) throw Error("--dump", "a program has no tensors' names; run its network");
  isa::ProgramFile file = formats::load_program(path);
  Simulation simulation{std::move(file.program), arguments.hardware.load(file.hardware)};
  within(path, [&] { isa::verify(simulation.program, simulation.hardware); });
  if (!compiles_alike(file.hardware, simulation.hardware)) {
    warn(
        "the program's weights and tiles stay as it was compiled; compile it again to change "
        "weights.compression, weights.bits, weights.sparsity, weights.tiled or sram.keeps_*");
  }

  const studies::GivenInputs given = arguments.load_inputs();
  const std::uint64_t seed = arguments.input_seed();
  if (arguments.timing_only) {
    if (!given.empty()) throw Error("--input", "a timing-only run of a program reads no input");
    return simulation;
  }
  simulation.inputs = studies::make_inputs(simulation.program, given, seed);
  return simulation;
}

runner::Result simulate(const Simulation& simulation, const RunArguments& arguments) {
  ProgressLine progress("Simulating");
  runner::RunOptions options{.inputs = simulation.inputs,
                             .progress = [&](double share) { progress.show(share); },
                             .with_activity = arguments.out.has_value(),
                             .on_tensors = simulation.on_tensors};
  arguments.traces.attach(options);
  if (simulation.timing && options.asks_only_timing()) return *simulation.timing;
  runner::Result result = runner::simulate_here(simulation.program, simulation.hardware, options);
  if (arguments.out) result.command = command_line();
  return result;
}

Exit execute(const RunArguments& arguments) {
  grow_heap_into_huge_pages();
  arguments.traces.claim_files();
  if (arguments.dump) within("--dump", [&] { report::claim_dump(*arguments.dump); });
  if (arguments.out) report::OutputFolder::claim_files(*arguments.out);
  const Simulation simulation =
      arguments.names_program() ? from_program(arguments) : from_network(arguments);
  const std::optional<report::OutputFolder> folder = arguments.open_folder();
  if (folder && simulation.inputs) folder->claim_outputs(simulation.program.outputs.size());
  const runner::Result result =
      within(arguments.workload, [&] { return simulate(simulation, arguments); });
  for (const std::string& warning : result.warnings) warn(warning);
  const std::optional<std::string> stored =
      folder ? std::optional(folder->write(result)) : std::nullopt;
  if (arguments.json) {
    print(stored ? *stored : report::json_text(result));
  } else {
    print(report::terminal_text(result, arguments.details.length()));
  }
  return Exit::done;
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  return {.name = "run",
          .summary = "Simulate a network, or a compiled .asm program, once",
          .examples = {"resnet18 --lowering slice --set sram.bytes=512KiB --timing-only",
                       "model.onnx --input x=image.npy --out results"},
          .options = arguments->options(),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
