#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/folder.hpp"
#include "report/terminal.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"

// The options that several commands have, and what they resolve to.
namespace stridesim::cli {

/// The settings of --dim.
std::map<std::string, int64_t> parse_sizes(const std::vector<std::string>& settings);

/// A limit on an error, by default on the drift of the outputs.
struct ToleranceArgument {
  std::string name = "--tolerance";
  std::string help = "Fail if the outputs drift further than this: 2% or 0.02";
  std::optional<std::string> text;

  Option option();
  /// As a share of the largest expected value.
  std::optional<double> share() const;
};

/// A network, and how it is to be compiled.
struct Job {
  graph::Graph source;
  studies::Target target;
  studies::GivenInputs inputs;
  bool with_values = true;
};

struct HardwareArguments {
  std::optional<std::string> name;
  std::vector<std::string> settings;

  std::vector<Option> options();

  /// --hw, or else `recorded`, or else the default hardware; with --set on top.
  isa::Hardware load(const std::optional<isa::Hardware>& recorded = std::nullopt) const;
};

struct WorkloadArguments {
  std::string workload;
  HardwareArguments hardware;
  std::optional<std::string> lowering;
  std::optional<std::string> precision;
  std::optional<std::string> objective;
  std::optional<std::string> schedule;
  std::vector<std::string> inputs;
  std::vector<std::string> sizes;
  std::vector<std::string> cut;
  bool no_trials = false;
  bool onnx_rounding = false;
  bool timing_only = false;
  bool json = false;

  std::vector<Option> options();

  /// Whether the workload is a compiled program and not a network.
  bool names_program() const;

  studies::GivenInputs load_inputs() const;

  /// --input, --dim and --cut.
  formats::LoadOptions load_options() const;

  /// The hardware, lowering, precision, objective and pins for a network. Refuses a compiled
  /// program.
  studies::Target load_target() const;

  /// Reads everything, and prints the network's warnings.
  Job load_job() const;
};

/// Migrates the pins of `load_target`, which takes their network, and prints the warnings.
void upgrade_pins(studies::Target& target, const graph::Graph& source);

struct SimulationArguments : WorkloadArguments {
  std::optional<std::string> seed;
  std::optional<std::string> out;

  std::vector<Option> options();

  std::uint64_t input_seed() const;

  /// The job's input tensors, or none if it is timing-only.
  std::optional<std::vector<Tensor>> inputs_of(const Job& job) const;
  std::optional<report::OutputFolder> open_folder() const;
};

struct DetailsArgument {
  bool is_given = false;

  Option option() {
    return {"--details", "", "Print every table, and not only the answer", &is_given};
  }
  report::Length length() const {
    return is_given ? report::Length::details : report::Length::brief;
  }
};

}  // namespace stridesim::cli
