#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "compiler/steps/outline.hpp"
#include "formats/hardware_file.hpp"
#include "formats/migrations/schedule.hpp"
#include "formats/schedule_file.hpp"
#include "formats/tensor/file.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::cli {
namespace {

template <class Names>
std::string listed(const Names& names) {
  return joined(names, ", ");
}

template <class Enum>
void read_choice(const std::string& option, const std::optional<std::string>& text, Enum& choice) {
  if (text) choice = within(option, [&] { return parse_name<Enum>(*text); });
}

/// A name and a path can both hold '=', so it is the first that a file follows, or else the first.
std::size_t end_of_input_name(const std::string& input) {
  for (std::size_t at = input.find('='); at != std::string::npos; at = input.find('=', at + 1)) {
    std::error_code unreadable;
    if (std::filesystem::exists(input.substr(at + 1), unreadable)) return at;
  }
  return input.find('=');
}

}  // namespace

std::map<std::string, int64_t> parse_sizes(const std::vector<std::string>& settings) {
  std::map<std::string, int64_t> sizes;
  for (const std::string& setting : settings) {
    const std::string where = "--dim " + setting;
    const std::size_t equals = setting.rfind('=');
    if (equals == std::string::npos) throw Error(where, "write NAME=SIZE, such as batch=4");
    const int64_t size = within(where, [&] { return parse_integer(setting.substr(equals + 1)); });
    if (size < 0) throw Error(where, "a size must be 0 or more");
    const std::string name(trimmed(std::string_view(setting).substr(0, equals)));
    if (!sizes.emplace(name, size).second) throw Error(where, "that size is given twice");
  }
  return sizes;
}

Option ToleranceArgument::option() { return {name, "T", help, &text}; }

std::optional<double> ToleranceArgument::share() const {
  if (!text) return std::nullopt;
  std::string_view number = trimmed(*text);
  const bool is_percent = number.ends_with('%');
  if (is_percent) number.remove_suffix(1);
  const double value = within(name, [&] { return parse_real(trimmed(number)); });
  if (value >= 0 && (is_percent ? std::isfinite(value) : value <= 1))
    return is_percent ? value / 100 : value;
  throw Error(name, "it takes a percentage such as 2%, or a share from 0 to 1");
}

std::vector<Option> HardwareArguments::options() {
  return {
      {"--hw", "H", "A hardware file, or one of: " + listed(shipped_names("configs/hardware")),
       &name},
      {"--set", "KEY=VALUE", "Override one hardware key; repeatable", &settings},
  };
}

isa::Hardware HardwareArguments::load(const std::optional<isa::Hardware>& recorded) const {
  isa::Hardware resolved =
      recorded && !name ? *recorded : formats::load_hardware(name.value_or("default"), warn);
  for (const std::string& setting : settings) {
    within("--set", [&] { isa::apply_setting(resolved, setting); });
  }
  return resolved;
}

std::vector<Option> WorkloadArguments::options() {
  const std::vector<Option> own{
      {"WORKLOAD", "", "A network's file, or one of: " + listed(shipped_names("workloads")),
       &workload},
      {"--lowering", "L", "How a Conv is rewritten for the engine: " + listed(kNames<Lowering>),
       &lowering},
      {"--precision", "P", "The type to compute in: " + listed(kNames<Precision>), &precision},
      {"--objective", "O", "What the compiler minimises: " + listed(kNames<Objective>), &objective},
      {"--schedule", "FILE", "Pin the layers in a file that `schedule` wrote", &schedule},
      {"--no-trials", "", "Take the best estimate, and simulate no near ties", &no_trials},
      {"--input", "NAME=FILE", "A .npy or .pb tensor for a network input; repeatable", &inputs},
      {"--dim", "NAME=SIZE", "Set a dynamic size, by its name or as INPUT:AXIS; repeatable",
       &sizes},
      {"--cut", "TENSOR", "End the network at this tensor; repeatable", &cut},
      {"--onnx-rounding", "", "Round a SCALE-Sim topology's output sizes down, as ONNX does",
       &onnx_rounding},
      {"--timing-only", "", "No values or weights; the cycles are the same", &timing_only},
      json_option(json),
  };
  return options_of(hardware.options(), own);
}

bool WorkloadArguments::names_program() const { return extension_of(workload) == ".asm"; }

studies::GivenInputs WorkloadArguments::load_inputs() const {
  studies::GivenInputs given;
  for (const std::string& input : inputs) {
    const std::size_t equals = end_of_input_name(input);
    if (equals == std::string::npos || equals == 0 || equals + 1 == input.size()) {
      throw Error("--input " + input, "write NAME=FILE, with the name of a network input");
    }
    const std::string name = input.substr(0, equals);
    const std::string path = input.substr(equals + 1);
    if (given.contains(name)) throw Error("--input", fmt::format("'{}' is given twice", name));
    given[name] = {path, formats::load_tensor(path)};
  }
  return given;
}

studies::Target WorkloadArguments::load_target() const {
  if (names_program()) {
    throw Error(workload,
                "only `run` takes a compiled program; give the network that it came from");
  }
  studies::Target target{.hardware = hardware.load(), .warn = warn, .with_trials = !no_trials};
  read_choice("--lowering", lowering, target.lowering);
  read_choice("--precision", precision, target.precision);
  read_choice("--objective", objective, target.objective);
  if (schedule) target.pins = std::make_shared<schedule::Pins>(formats::load_schedule(*schedule));
  return target;
}

formats::LoadOptions WorkloadArguments::load_options() const {
  return {.inputs = load_inputs(),
          .sizes = parse_sizes(sizes),
          .onnx_rounding = onnx_rounding,
          .cut = cut};
}

void upgrade_pins(studies::Target& target, const graph::Graph& source) {
  if (!target.pins) return;
  const auto lowered = [&] {
    return compiler::try_lower(source, target.hardware, Lowering::none, target.precision).graph;
  };
  const auto refusal = [&](const schedule::Pins& pins) -> std::optional<Error> {
    try {
      compiler::candidates_for(source, {target.hardware, target.lowering, target.precision, &pins});
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  };
  schedule::Pins pins = *target.pins;
  std::ranges::for_each(
      formats::migrations::upgrade_schedule(pins, {lowered, compiler::layer_names, refusal}), warn);
  target.pins = std::make_shared<schedule::Pins>(std::move(pins));
}

Job WorkloadArguments::load_job() const {
  Job job{.target = load_target()};
  const formats::LoadOptions loading = load_options();
  job.inputs = loading.inputs;
  job.source = formats::load_workload(workload, loading);
  for (const std::string& warning : job.source.warnings) warn(warning);
  upgrade_pins(job.target, job.source);

  job.with_values =
      !timing_only && compiler::has_values(job.source, job.target.hardware, job.target.precision);
  if (job.with_values) require_values(job.source);
  if (!timing_only && !job.with_values) {
    warn(workload + " is not quantised, so in integers it has no values: this is timing-only");
  }
  return job;
}

std::vector<Option> SimulationArguments::options() {
  const std::vector<Option> own{
      {"--seed", "N", fmt::format("Seeds the inputs not given (default {})", studies::kDefaultSeed),
       &seed},
      {"--out", "DIR", "Also write the result into this folder", &out},
  };
  return options_of(WorkloadArguments::options(), own);
}

std::uint64_t SimulationArguments::input_seed() const {
  if (!seed) return studies::kDefaultSeed;
  return within("--seed", [&] { return parse_integer(*seed); });
}

std::optional<std::vector<Tensor>> SimulationArguments::inputs_of(const Job& job) const {
  const std::uint64_t checked_seed = input_seed();
  if (!job.with_values) return std::nullopt;
  return studies::make_inputs(job.source, job.inputs, checked_seed);
}

std::optional<report::OutputFolder> SimulationArguments::open_folder() const {
  if (!out) return std::nullopt;
  return within("--out", [&] { return report::OutputFolder(*out); });
}

}  // namespace stridesim::cli
