#include <fmt/core.h>

#include <memory>

#include "base/shipped.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "graph/operators/table.hpp"
#include "isa/hardware/keys.hpp"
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

std::string keys_text() {
  std::string text;
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    text += fmt::format("{} = {}{}{} ({})\n{}\n", key.name, isa::to_text(key.get({})),
                        key.unit.empty() ? "" : " ", key.unit, key.range,
                        report::paragraph(key.description));
  }
  return text;
}

std::string operators_text() {
  report::Table table(2);
  for (const graph::Operator& entry : graph::all_operators())
    table.add({std::string(entry.name), std::string(entry.summary)});
  return table.text();
}

struct ListArguments {
  bool keys = false;
  bool operators = false;
};

Exit execute(const ListArguments& arguments) {
  if (arguments.keys) print(keys_text());
  if (arguments.operators) print(operators_text());
  if (!arguments.keys && !arguments.operators) print(shipped_text());
  return Exit::done;
}

}  // namespace

Command list_command() {
  const auto arguments = std::make_shared<ListArguments>();
  return {
      .name = "list",
      .summary = "List the shipped workloads, hardware, DRAMs and sweeps",
      .examples = {"", "--keys"},
      .options = {{"--keys", "", "List the hardware keys instead, with defaults and ranges",
                   &arguments->keys},
                  {"--operators", "", "List the ONNX operators instead, with what each supports",
                   &arguments->operators}},
      .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
