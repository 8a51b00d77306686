#include "cli/traces.hpp"

#include <filesystem>
#include <set>

#include "base/error.hpp"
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

void TraceArguments::check() const {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  const auto check_path = [&](const char* option, const std::optional<std::string>& path) {
    if (!path) return;
    std::error_code absent;
    if (!fs::path(*path).has_filename() || fs::is_directory(*path, absent)) {
      throw Error(option, "'" + *path + "' is not a file's name");
    }
    if (!taken.insert(fs::absolute(*path).lexically_normal()).second) {
      throw Error(option, *path + " is given for two traces; each needs its own file");
    }
  };
  check_path("--trace", perfetto);
  check_path("--vcd", vcd);
  check_path("--memory-trace", memory);
}

void TraceArguments::attach(runner::RunOptions& run) const {
  if (perfetto || vcd) {
    run.on_instructions = [this](const runner::Result& result, const runner::Activity& all) {
      if (perfetto) write_file(*perfetto, report::perfetto_trace(result, all));
      if (vcd) write_file(*vcd, report::vcd_trace(result, all));
    };
  }
  if (memory) run.on_memory_trace = [this](std::string_view text) { write_file(*memory, text); };
}

}  // namespace stridesim::cli
