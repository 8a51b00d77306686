#include "cli/traces.hpp"

#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "report/traces.hpp"

namespace stridesim::cli {

std::vector<Option> TraceArguments::options() {
  return {
      {"--trace", "FILE", "Write every instruction as trace JSON, for Perfetto", &perfetto},
      {"--vcd", "FILE", "Write the units' states as a waveform", &vcd},
      {"--memory-trace", "FILE", "Write the memory's requests, for `replay`", &memory},
  };
}

void TraceArguments::claim_files() const {
  if (perfetto) within("--trace", [&] { claim_output(*perfetto); });
  if (vcd) within("--vcd", [&] { claim_output(*vcd); });
  if (memory) within("--memory-trace", [&] { claim_output(*memory); });
}

void TraceArguments::attach(runner::RunOptions& run) const {
  if (perfetto || vcd) {
    run.on_instructions = [this](const runner::Result& result,
                                 std::span<const runner::Activity> all) {
      if (perfetto) write_file(*perfetto, report::perfetto_trace(result, all));
      if (vcd) write_file(*vcd, report::vcd_trace(result, all));
    };
  }
  if (memory) run.on_memory_trace = [this](std::string_view text) { write_file(*memory, text); };
}

}  // namespace stridesim::cli
