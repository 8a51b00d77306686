#include <algorithm>

#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "report/verification.hpp"

namespace stridesim::cli {
namespace {

/// The inherited workload is the source.
struct VerifyArguments : SimulationArguments {
  std::string lowered;
  ToleranceArgument tolerance;
  ToleranceArgument tensor_tolerance{
      "--tensor-tolerance",
      "Let each shared tensor differ by this, if your compiler rounds otherwise"};
  std::optional<std::string> junit;

  std::vector<Option> options() {
    std::vector<Option> shared = SimulationArguments::options();
    constexpr auto kLeftOut = spelled("WORKLOAD", "--lowering", "--schedule", "--timing-only",
                                      "--onnx-rounding", "--out");
    std::erase_if(shared, [&](const Option& option) {
      return std::ranges::count(kLeftOut, option.names) > 0;
    });
    return options_of(options_of({{"SOURCE", "", "The network as it was", &workload},
                                  {"LOWERED", "", "What another compiler made of it", &lowered}},
                                 shared),
                      {tolerance.option(),
                       tensor_tolerance.option(),
                       {"--junit", "FILE", "Also write the result as JUnit XML", &junit}});
  }
};

/// The given tensors, and the noise that stands in for the rest.
studies::GivenInputs all_inputs(const Job& job, const VerifyArguments& arguments) {
  const std::optional<std::vector<Tensor>> tensors = arguments.inputs_of(job);
  if (!tensors)
    throw Error(arguments.workload, "there are no values to verify; choose a float --precision");
  studies::GivenInputs inputs = job.inputs;
  const std::vector<graph::Terminal> fed = job.source.fed_inputs();
  for (std::size_t i = 0; i < fed.size(); ++i) {
    inputs.try_emplace(fed[i].name,
                       formats::GivenTensor{"the input of " + arguments.workload, (*tensors)[i]});
  }
  return inputs;
}

Exit execute(const VerifyArguments& arguments) {
  if (arguments.junit) within("--junit", [&] { claim_output(*arguments.junit); });
  const studies::Tolerances tolerances{arguments.tolerance.share(),
                                       arguments.tensor_tolerance.share()};
  const Job job = arguments.load_job();
  // The source's tensors fix the lowered model's sizes, whatever it calls them.
  const studies::GivenInputs inputs = all_inputs(job, arguments);
  const graph::Graph lowered =
      formats::load_workload(arguments.lowered, {.inputs = inputs, .cut = arguments.cut});
  for (const std::string& warning : lowered.warnings) warn(warning);

  studies::Verification verification =
      studies::verify_lowering(job.source, lowered, inputs, job.target, tolerances);
  if (verification.first_difference) verification.first_difference->command = command_line();
  if (verification.result) {
    for (const std::string& warning : verification.result->warnings) warn(warning);
  }
  if (arguments.junit) write_file(*arguments.junit, report::junit_text(verification));
  print(arguments.json ? report::json_text(verification) : report::terminal_text(verification));
  return verification.passes() ? Exit::done : Exit::comparison_failed;
}

}  // namespace

Command verify_command() {
  const auto arguments = std::make_shared<VerifyArguments>();
  return {
      .name = "verify",
      .summary = "Say whether a lowering made elsewhere computes the source's values, and its cost",
      .examples = {"model.onnx lowered.onnx",
                   "model.onnx lowered.onnx --hw edge --junit verify.xml"},
      .options = arguments->options(),
      .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
