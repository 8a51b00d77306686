#include <memory>

#include "base/destination.hpp"
#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "report/lowered_model.hpp"

namespace stridesim::cli {
namespace {

struct LowerArguments {
  std::string model;
  std::string out;
  HardwareArguments hardware;
  std::optional<std::string> lowering;
  bool json = false;
};

void require_onnx_name(const std::string& path) {
  if (extension_of(path) != ".onnx")
    throw Error(path, "`lower` reads .onnx or .tflite, and writes .onnx files");
}

Exit execute(const LowerArguments& arguments) {
  if (extension_of(arguments.model) != ".tflite") require_onnx_name(arguments.model);
  if (!destination_of(arguments.out).is_stream) require_onnx_name(arguments.out);
  claim_output(arguments.out);
  const auto rewrite = within(
      "--lowering", [&] { return parse_name<Lowering>(arguments.lowering.value_or("slice")); });
  const studies::LoweredModel model =
      studies::lower_model(arguments.model, arguments.out, rewrite, arguments.hardware.load());
  for (const std::string& warning : model.warnings) warn(warning);
  print(arguments.json ? report::json_text(model) : report::terminal_text(model));
  return Exit::done;
}

}  // namespace

Command lower_command() {
  const auto arguments = std::make_shared<LowerArguments>();
  return {.name = "lower",
          .summary = "Write the rewritten network as standard ONNX",
          .examples = {"model.onnx -o lowered.onnx",
                       "model.onnx -o lowered.onnx --set conv.max_kernel=3"},
          .options = options_of(
              {{"model", "MODEL.onnx", "The network to rewrite, which may also be a .tflite file",
                &arguments->model},
               {"-o,--out", "OUT.onnx", "The file to write", &arguments->out},
               {"--lowering", "L", studies::graph_lowering_names() + " (default slice)",
                &arguments->lowering},
               json_option(arguments->json)},
              arguments->hardware.options()),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
