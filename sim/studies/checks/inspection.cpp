#include "studies/checks/inspection.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "lowering/conv_rewrites.hpp"
#include "runner/result_json.hpp"
#include "studies/checks/layers.hpp"

namespace stridesim::studies {
namespace {

using Packed = nlohmann::json;

Packed packed_removal(const std::optional<Removal>& removal) {
  if (!removal) return {};
  return {removal->described_cycles, removal->cycles ? Packed(*removal->cycles) : Packed()};
}

std::optional<Removal> removal_in(const Packed& packed) {
  if (packed.is_null()) return std::nullopt;
  return Removal{packed.at(0), packed.at(1).is_null()
                                   ? std::nullopt
                                   : std::optional<int64_t>(packed.at(1).get<int64_t>())};
}

void answer(const Observed& observed, const Questions& questions, Inspection& inspection) {
  if (questions.layers) inspection.bad_layer = check_layers(observed);
  if (questions.digests) {
    for (const graph::Node& node : observed.source().nodes)
      inspection.digests.push_back(observed.digest(node.output));
  }
  for (const graph::ValueId id : questions.samples) {
    inspection.samples.push_back({observed.layer_of(id), observed.read(id)});
  }
}

}  // namespace

std::vector<int64_t> reordered_sources(const Built& compiled) {
  const graph::Graph& lowered = compiled.lowered;
  std::vector<int64_t> sources = compiled.reordered_by_tiles;
  for (const graph::Node& node : lowered.nodes) {
    if (lowering::reorders_float_sums(lowered, node)) sources.push_back(node.source);
  }
  return sources;
}

Inspection inspect(const graph::Graph& source, const Built& compiled, const isa::Hardware& hardware,
                   runner::RunOptions options, const Questions& questions) {
  Inspection inspection;
  inspection.has_groups = has_stripes(compiled.decision.schedule);
  inspection.reordered = reordered_sources(compiled);
  options.on_tensors = [&](const runner::SimulatedTensors& tensors) {
    answer({source, compiled.lowered, tensors}, questions, inspection);
  };
  try {
    inspection.result = simulate_here(compiled, hardware, options);
  } catch (const Error& fault) {
    // An index outside its table, or a file that changed.
    if (fault.grounds().kind == RefusalKind::input) throw;
    throw InternalFault(std::string("the compiled program faults: ") + fault.what());
  }
  return inspection;
}

std::string serialise(const Inspection& inspection, bool with_figures) {
  const runner::Result& result = inspection.result;
  Packed packed{{"with_figures", with_figures},
                {"precision", result.precision},
                {"result", with_figures ? runner::serialise(result)
                                        : runner::serialise_tensors(result.outputs)},
                {"has_groups", inspection.has_groups},
                {"slice_unit", packed_removal(inspection.needs.slice_unit)},
                {"native_strides", packed_removal(inspection.needs.native_strides)},
                {"reordered", inspection.reordered},
                {"digests", inspection.digests},
                {"samples", Packed::array()}};
  if (const std::optional<Mismatch>& bad = inspection.bad_layer) {
    packed["bad_layer"] = {bad->against,       bad->output,           bad->element.index,
                           bad->element.value, bad->element.expected, bad->layer};
  }
  for (const auto& [layer, tensor] : inspection.samples) {
    packed["samples"].push_back(Packed::array({layer, runner::serialise_tensors({tensor})}));
  }
  std::string bytes;
  Packed::to_msgpack(packed, bytes);
  return bytes;
}

Inspection deserialise_inspection(std::string_view bytes) {
  const Packed packed = Packed::from_msgpack(bytes);
  const auto& result = packed.at("result").get_ref<const std::string&>();
  Inspection inspection;
  if (packed.at("with_figures")) {
    inspection.result = runner::deserialise(result);
  } else {
    packed.at("precision").get_to(inspection.result.precision);
    inspection.result.outputs = runner::deserialise_tensors(result);
  }
  packed.at("has_groups").get_to(inspection.has_groups);
  inspection.needs = {removal_in(packed.at("slice_unit")), removal_in(packed.at("native_strides"))};
  packed.at("reordered").get_to(inspection.reordered);
  packed.at("digests").get_to(inspection.digests);
  if (packed.contains("bad_layer")) {
    const Packed& bad = packed.at("bad_layer");
    inspection.bad_layer = {.against = bad.at(0),
                            .output = bad.at(1),
                            .element = {bad.at(2), bad.at(3), bad.at(4)},
                            .layer = bad.at(5)};
  }
  for (const Packed& sample : packed.at("samples")) {
    inspection.samples.push_back(
        {sample.at(0), runner::deserialise_tensors(sample.at(1).get<std::string>()).at(0)});
  }
  return inspection;
}

void load_constants(const graph::Graph& graph) {
  for (const graph::Node& node : graph.nodes) {
    for (const graph::ValueId id : node.inputs) {
      if (id == graph::kNoValue) continue;
      if (const auto& constant = graph.values[id].constant) constant->get();
    }
  }
}

}  // namespace stridesim::studies
