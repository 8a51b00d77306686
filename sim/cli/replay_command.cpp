#include <fmt/core.h>

#include <memory>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "report/layout.hpp"
#include "runner/replay.hpp"

namespace stridesim::cli {
namespace {

struct ReplayArguments {
  std::string trace;
  HardwareArguments hardware;
  bool json = false;

  std::vector<Option> options() {
    return options_of(
        hardware.options(),
        {{"trace", "TRACE", "Lines such as 'R 0x1000' and 'W 0x1040'", &trace}, json_option(json)});
  }
};

Exit execute(const ReplayArguments& arguments) {
  const isa::Hardware hardware = arguments.hardware.load();
  const std::vector<runner::LineRequest> requests = runner::load_trace(arguments.trace);
  const int64_t cycles = runner::replay(requests, hardware);
  if (arguments.json) {
    print(fmt::format("{{\"memory_cycles\": {}}}\n", cycles));
    return Exit::done;
  }
  const double mhz = hardware.memory_device ? static_cast<double>(hardware.memory_device->clock_mhz)
                                            : hardware.clock_mhz;
  const auto bytes = static_cast<double>(std::ssize(requests) * hardware.line_bytes());
  print(fmt::format("{} of {} bytes: {} memory cycles at {} MHz, {:.2f} GB/s\n",
                    report::counted(std::ssize(requests), "request"), hardware.line_bytes(),
                    report::grouped(cycles), mhz,
                    bytes * mhz / static_cast<double>(cycles) / 1000));
  return Exit::done;
}

}  // namespace

Command replay_command() {
  const auto arguments = std::make_shared<ReplayArguments>();
  return {.name = "replay",
          .summary = "Time a list of memory requests on the memory model",
          .examples = {"trace.txt --set memory.address_map=bankgroup-high"},
          .options = arguments->options(),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
