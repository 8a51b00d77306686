#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "report/layout.hpp"
#include "runner/replay.hpp"

namespace stridesim::cli {
namespace {

Exit execute(const WorkloadArguments& arguments) {
  const isa::Hardware hardware = arguments.load_hardware();
  const std::vector<runner::LineRequest> requests = runner::load_trace(arguments.workload);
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
  const auto arguments = std::make_shared<WorkloadArguments>();
  std::vector<Option> options = arguments->options();
  std::erase_if(options, [](const Option& option) {
    return option.names != "--hw" && option.names != "--set" && option.names != "--json";
  });
  options.insert(options.begin(), {"trace", "TRACE", "Lines such as 'R 0x1000' and 'W 0x1040'",
                                   &arguments->workload});
  return {.name = "replay",
          .summary = "Time a list of memory requests on the memory model",
          .examples = {"trace.txt --set memory.address_map=bankgroup-high"},
          .options = std::move(options),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
