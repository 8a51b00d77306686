#include <memory>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "formats/workload.hpp"
#include "report/check.hpp"

namespace stridesim::cli {
namespace {

Exit execute(const WorkloadArguments& arguments) {
  studies::Target target = arguments.load_target();
  const graph::Draft draft = formats::load_draft(arguments.workload, arguments.load_options());
  for (const std::string& warning : draft.graph.warnings) warn(warning);
  upgrade_pins(target, draft.graph);

  const studies::SupportCheck check = studies::check_support(draft, target);
  print(arguments.json ? report::json_text(check) : report::terminal_text(check));
  if (check.runs()) return Exit::done;
  complain("error", report::refusal_text(check));
  return Exit::refused;
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<WorkloadArguments>();
  return {.name = "check",
          .summary = "Say whether a network will run, and what becomes of each node",
          .examples = {"resnet18 --hw ascend-conv", "model.onnx --precision keep --json"},
          .options = arguments->options(),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
