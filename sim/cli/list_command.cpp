#include "base/shipped.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "report/layout.hpp"

namespace stridesim::cli {
namespace {

void add_section(report::Table& table, const std::string& heading, std::string_view folder) {
  table.add({heading});
  for (const std::string_view name : shipped_names(folder)) {
    table.add({"  " + std::string(name), shipped_description(folder, name)});
  }
}

Exit list_shipped() {
  report::Table table(2);
  add_section(table, "Workloads", "workloads");
  add_section(table, "Hardware, for --hw", "configs/hardware");
  add_section(table, "DRAMs, for memory.device", "configs/memory");
  add_section(table, "Sweeps", "configs/sweeps");
  print(table.text());
  return Exit::done;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the shipped workloads, hardware, DRAMs and sweeps",
          .examples = {""},
          .execute = list_shipped};
}

}  // namespace stridesim::cli
