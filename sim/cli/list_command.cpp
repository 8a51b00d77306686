#include <memory>

#include "base/shipped.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "graph/operators/table.hpp"
#include "report/layout.hpp"

namespace stridesim::cli {
namespace {

void add_section(report::Table& table, const std::string& heading, std::string_view folder) {
  table.add({heading});
  for (const std::string_view name : shipped_names(folder)) {
    table.add({"  " + std::string(name), shipped_description(folder, name)});
  }
}

std::string shipped_text() {
  report::Table table(2);
  add_section(table, "Workloads", "workloads");
  add_section(table, "Hardware, for --hw", "configs/hardware");
  add_section(table, "DRAMs, for memory.device", "configs/memory");
  add_section(table, "Sweeps", "configs/sweeps");
  return table.text();
}

std::string operators_text() {
  report::Table table(2);
  for (const graph::Operator& entry : graph::all_operators())
    table.add({std::string(entry.name), std::string(entry.summary)});
  return table.text();
}

}  // namespace

Command list_command() {
  const auto operators = std::make_shared<bool>();
  return {
      .name = "list",
      .summary = "List the shipped workloads, hardware, DRAMs and sweeps",
      .examples = {"", "--operators"},
      .options = {{"--operators", "", "List the ONNX operators instead, with what each supports",
                   operators.get()}},
      .execute = [operators] {
        print(*operators ? operators_text() : shipped_text());
        return Exit::done;
      }};
}

}  // namespace stridesim::cli
