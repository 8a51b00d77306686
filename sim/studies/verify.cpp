#include "studies/verify.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "lowering/support.hpp"
#include "runner/processes.hpp"
#include "studies/checks/equivalence.hpp"
#include "studies/checks/inspection.hpp"
#include "studies/variants.hpp"

namespace stridesim::studies {
namespace {

std::vector<Tensor> inputs_by_name(const graph::Graph& graph, const GivenInputs& inputs) {
  for (const graph::Terminal& input : graph.fed_inputs()) {
    if (inputs.contains(input.name)) continue;
    throw Error(graph.origin,
                fmt::format("it has an input '{}', which the source lacks", printable(input.name)));
  }
  return make_inputs(graph, inputs, kDefaultSeed);
}

/// NaN equals NaN, so any lowering would pass.
void require_numbers(const graph::Graph& source, const std::vector<Tensor>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::vector<double> values = outputs[i].reals();
    if (values.empty() ||
        !std::ranges::all_of(values, [](double value) { return std::isnan(value); }))
      continue;
    throw Error(source.origin, fmt::format("its output '{}' is all NaN for these inputs, so it "
                                           "shows nothing; give others with --input",
                                           printable(source.outputs[i].name)));
  }
}

/// Without the advice to choose a lowering, since the model is meant to be lowered already.
std::string reason_against(const lowering::Objection& objection) {
  const std::string& key = objection.grounds.key;
  if (key == lowering::kNativeStrides.key) return "its stride is larger than its kernel";
  const bool is_window_limit =
      std::ranges::count(isa::kWindowLimits, key, &isa::WindowLimit::key) > 0;
  return is_window_limit ? objection.reason.substr(0, objection.reason.find(';'))
                         : objection.reason;
}

std::vector<UnrunnableConv> unrunnable_convs(const graph::Graph& lowered, const Target& target) {
  const compiler::Attempt attempt =
      compiler::try_lower(lowered, target.hardware, Lowering::none, target.precision);
  std::vector<UnrunnableConv> convs;
  std::vector<lowering::Objection> others;
  std::optional<int64_t> last_listed;
  for (const lowering::Objection& objection : attempt.objections) {
    const graph::SourceNode& node = lowered.sources[objection.source];
    if (!lowering::names_conv(node.op)) {
      others.push_back(objection);
    } else if (std::exchange(last_listed, objection.source) == objection.source) {
      convs.back().reason += "; " + reason_against(objection);
    } else {
      convs.push_back({node.name, reason_against(objection)});
    }
  }
  within(lowered.origin, [&] { lowering::require_none(others, lowered); });
  return convs;
}

/// Simulates the lowered model with values, and the source's timing as each of `baselines`.
std::optional<Inspection> simulate_all(const GraphPair& pair, const Target& target,
                                       Verification& found) {
  const std::vector<Plan> baselines = plan_variants(target, {Lowering::automatic});
  const auto work = [&](int64_t job) {
    Target own = job == 0 ? target : baselines[job - 1].target;
    if (job > 0) own.warn = nullptr;
    if (job == 0)
      own.lowering = found.unrunnable_convs.empty() ? Lowering::none : Lowering::automatic;
    const graph::Graph& graph = job == 0 ? pair.lowered : pair.source;
    runner::RunOptions options;
    if (job == 0) options.inputs = pair.lowered_inputs;
    return serialise(inspect(graph, build(graph, own), own.hardware, options, {.layers = true}));
  };
  std::vector<runner::Outcome> outcomes(1 + baselines.size());
  runner::run_in_processes(std::ssize(outcomes), work, [&](int64_t job, runner::Outcome outcome) {
    outcomes[job] = std::move(outcome);
  });

  const auto lacks_hardware = [](const runner::Outcome& outcome) {
    return outcome.status == runner::Outcome::Status::refused &&
           outcome.grounds.kind == RefusalKind::hardware;
  };
  for (std::size_t i = 0; i < baselines.size(); ++i) {
    if (lacks_hardware(outcomes[1 + i])) continue;
    found.source_cycles.emplace_back(
        baselines[i].name, deserialise_inspection(outcomes[1 + i].value()).result.total.cycles);
  }
  if (!found.unrunnable_convs.empty() && lacks_hardware(outcomes[0])) return std::nullopt;
  return deserialise_inspection(outcomes[0].value());
}

/// The drift of the simulated outputs, which is the first difference if there is no other.
void check_drift(const GraphPair& pair, const std::vector<Tensor>& expected,
                 const runner::Result& result, std::optional<double> tolerance,
                 Verification& found) {
  const std::vector<std::size_t> positions = matching_outputs(pair.source, pair.lowered);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Tensor& output = result.outputs[positions[i]];
    if (output.shape() != expected[i].shape()) continue;
    const std::optional<WrongElement> wrong =
        drifted_element(output, expected[i], result.precision, tolerance, found.error);
    if (!wrong || found.first_difference) continue;
    found.first_difference = {
        .against = "source", .output = pair.source.outputs[i].name, .element = *wrong};
  }
}

}  // namespace

Verification verify_lowering(const graph::Graph& source, const graph::Graph& lowered,
                             const GivenInputs& inputs, const Target& target,
                             const Tolerances& tolerances) {
  GraphPair pair{source, lowered};
  pair.source_inputs = inputs_by_name(source, inputs);
  pair.lowered_inputs = inputs_by_name(lowered, inputs);
  Verification found{source.origin, lowered.origin};
  found.unrunnable_convs = unrunnable_convs(lowered, target);
  const Equivalence equivalence = check_equivalence(pair, tolerances.tensor);
  require_numbers(source, equivalence.source_outputs);
  found.reused_names = equivalence.reused_names;
  found.first_difference = equivalence.first_difference;
  found.compared_tensors = equivalence.compared_tensors;

  const std::optional<Inspection> run = simulate_all(pair, target, found);
  if (!run) return found;
  if (!found.first_difference) found.first_difference = run->bad_layer;
  check_drift(pair, equivalence.source_outputs, run->result, tolerances.drift, found);
  found.differs_on_hardware = found.first_difference && !equivalence.first_difference;
  found.result = run->result;
  return found;
}

}  // namespace stridesim::studies
