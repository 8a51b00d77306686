#include <memory>

#include "base/destination.hpp"
#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "isa/text/program_file.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"

namespace stridesim::cli {
namespace {

struct CompileArguments : WorkloadArguments {
  std::string out;
};

Exit execute(const CompileArguments& arguments) {
  // A stream such as /dev/stdout is not the program's home, so no weights go beside it.
  const bool named_as_program = extension_of(arguments.out) == ".asm";
  if (!named_as_program && !destination_of(arguments.out).is_stream) {
    throw Error(arguments.out, "the name must end in .asm, by which `run` knows a program");
  }
  claim_output(arguments.out);
  const Job job = arguments.load_job();
  const bool with_weights = job.with_values && named_as_program;
  if (with_weights) claim_output(isa::weights_path(arguments.out));
  const isa::ProgramFile file{studies::build_program(job.source, job.target), job.target.hardware};
  file.program.require_whole("a text file");
  isa::save_program(arguments.out, file, with_weights);
  if (with_weights) {
    for (const std::string& warning : file.program.check_constants()) warn(warning);
  }

  const std::string summary =
      "Wrote " + arguments.out + ": " +
      report::counted(std::ssize(file.program.instructions), "instruction") +
      (with_weights ? ", with the weights beside it." : ".");
  print(arguments.json ? report::json_text(file.program) : report::paragraph(summary));
  return Exit::done;
}

}  // namespace

Command compile_command() {
  const auto arguments = std::make_shared<CompileArguments>();
  std::vector<Option> options = arguments->options();
  options.push_back({"-o,--out", "OUT.asm", "The file to write", &arguments->out});
  return {.name = "compile",
          .summary = "Write a network's program as text, which `run` takes",
          .examples = {"resnet18 -o resnet18.asm"},
          .options = std::move(options),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
