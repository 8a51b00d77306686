#include <memory>

#include "base/error.hpp"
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
  if (extension_of(arguments.out) != ".asm") {
    throw Error(arguments.out, "the name must end in .asm, by which `run` knows a program");
  }
  const Job job = arguments.load_job();
  const isa::ProgramFile file{studies::build_program(job.source, job.target), job.target.hardware};
  isa::save_program(arguments.out, file, job.with_values);

  const std::string summary =
      "Wrote " + arguments.out + ": " +
      report::counted(std::ssize(file.program.instructions), "instruction") +
      (job.with_values ? ", with the weights beside it." : ", no weights.");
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
