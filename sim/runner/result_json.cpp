#include "runner/result_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.hpp"
#include "isa/cost/cost.hpp"
#include "isa/hardware/keys.hpp"
#include "isa/text/fields.hpp"
#include "runner/figures.hpp"
#include "runner/rates.hpp"

namespace stridesim::runner {
namespace {

using Json = nlohmann::ordered_json;

/// An object copies its members, with all that they hold, whenever it outgrows its room.
Json roomy_object() {
  constexpr std::size_t kMembers = 2 * kCounterFields.size();
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(kMembers);
  return json;
}

/// "conv.rows" is the member "rows" of the section "conv".
Json::json_pointer place_of(const isa::HardwareKey& key) {
  std::string path = fmt::format("/{}", key.name);
  std::ranges::replace(path, '.', '/');
  return Json::json_pointer(path);
}

Json hardware_json(const isa::Hardware& hardware) {
  Json json;
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    std::visit([&](const auto& value) { json[place_of(key)] = value; }, key.get(hardware));
  }
  return json;
}

isa::Hardware read_hardware(const Json& json) {
  isa::Hardware hardware;
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    const Json& value = json.at(place_of(key));
    isa::set_key(hardware, key.name, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return hardware;
}

/// A part of a layer, under the names that it has in a program's text.
template <class T>
Json record_json(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, ElementType>) {
    return name_of(value);
  } else if constexpr (requires { value.begin(); }) {
    Json list = Json::array();
    for (const auto& element : value) list.push_back(record_json(element));
    return list;
  } else {
    Json json;
    auto field = [&](std::string_view name, auto member) {
      json[name] = record_json(value.*member);
    };
    isa::text::fields(isa::text::Of<T>{}, field);
    return json;
  }
}

template <class T>
void read_record(const Json& json, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, ElementType>) {
    value = parse_name<ElementType>(json.get<std::string>());
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& element : json) read_record(element, value.emplace_back());
  } else {
    auto field = [&](std::string_view name, auto member) {
      read_record(json.at(name), value.*member);
    };
    isa::text::fields(isa::text::Of<T>{}, field);
  }
}

/// The derived figures are written for other readers, and never read back.
void add_counters(Json& json, const Counters& counters, const isa::Hardware& hardware) {
  for (const CounterField& field : kCounterFields) json[field.name] = counters.*field.member;
  for (const Cause cause : all_of<Cause>()) {
    json["cycle_causes"][name_of(cause)] = counters.cycle_causes[cause];
  }
  json["bottleneck"] = name_of(bottleneck(counters, hardware));
  json["peak_macs_per_cycle"] = peak_macs_per_cycle(counters, hardware);
  json["utilization"] = utilization(counters, hardware);
  const Energy energy = estimate_energy(counters, hardware);
  Json& energy_json = json["estimated_energy_pj"] = {{"total", energy.total_pj()}};
  for (const Component part : all_of<Component>()) energy_json[name_of(part)] = energy.pj[part];
}

Counters read_counters(const Json& json) {
  Counters counters;
  for (const CounterField& field : kCounterFields) {
    json.at(field.name).get_to(counters.*field.member);
  }
  for (const Cause cause : all_of<Cause>()) {
    json.at("cycle_causes").at(name_of(cause)).get_to(counters.cycle_causes[cause]);
  }
  return counters;
}

Json layer_json(const LayerResult& result, const isa::Hardware& hardware) {
  const isa::Layer& layer = result.layer;
  Json json = roomy_object();
  json["name"] = layer.name;
  json["op"] = layer.op;
  json["lowering"] = layer.lowering;
  json["folded"] = layer.folded;
  if (layer.rewrite) json["rewrite"] = record_json(*layer.rewrite);
  add_counters(json, result.counters, hardware);
  const LowerBound bound = lower_bound_of(layer.work, hardware);
  json["lower_bound_cycles"] = bound.cycles;
  json["lower_bound_by"] = name_of(bound.set_by);
  json["work"] = record_json(layer.work);
  return json;
}

LayerResult read_layer(const Json& json) {
  LayerResult result{.counters = read_counters(json)};
  json.at("name").get_to(result.layer.name);
  json.at("op").get_to(result.layer.op);
  json.at("macs").get_to(result.layer.macs);
  json.at("lowering").get_to(result.layer.lowering);
  json.at("folded").get_to(result.layer.folded);
  if (json.contains("rewrite")) read_record(json.at("rewrite"), result.layer.rewrite.emplace());
  read_record(json.at("work"), result.layer.work);
  result.layer.peak_sram_bytes = result.counters.peak_sram_bytes;
  return result;
}

Json activity_json(const Activity& activity) {
  Json json;
  for (const Track unit : all_of<Track>()) {
    Json& list = json[name_of(unit)] = Json::array();
    for (const Interval& span : activity[unit]) list.push_back({span.start, span.end, span.layer});
  }
  return json;
}

/// These stand apart because readers of `activity` expect three numbers a span.
Json idle_cycles_json(const Activity& activity) {
  Json json;
  for (const Track unit : all_of<Track>()) {
    Json& list = json[name_of(unit)] = Json::array();
    for (const Interval& span : activity[unit]) list.push_back(span.idle_cycles);
  }
  return json;
}

Activity read_activity(const Json& owner) {
  const Json& json = owner.at("activity");
  const Json& idle_cycles = owner.at("activity_idle_cycles");
  Activity activity;
  for (const Track unit : all_of<Track>()) {
    for (const Json& row : json.at(name_of(unit))) {
      activity[unit].push_back({row.at(0), row.at(1), row.at(2)});
    }
    const Json& idle = idle_cycles.at(name_of(unit));
    for (std::size_t i = 0; i < activity[unit].size(); ++i)
      activity[unit][i].idle_cycles = idle.at(i);
  }
  return activity;
}

Json tensors_json(const std::vector<Tensor>& tensors) {
  Json list = Json::array();
  for (const Tensor& tensor : tensors) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(tensor.data());
    list.push_back({{"type", tensor.type()},
                    {"shape", tensor.shape()},
                    {"bytes", Json::binary(std::vector(bytes, bytes + tensor.size_bytes()))}});
  }
  return list;
}

std::vector<Tensor> read_tensors(const Json& list) {
  std::vector<Tensor> tensors;
  for (const Json& json : list) {
    Tensor& tensor =
        tensors.emplace_back(json.at("type").get<ElementType>(), json.at("shape").get<Shape>());
    const std::vector<std::uint8_t>& bytes = json.at("bytes").get_binary();
    ensure(std::ssize(bytes) == tensor.size_bytes(), "a serialised tensor has the wrong length");
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(tensor.data()));
  }
  return tensors;
}

std::string packed(const Json& json) {
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return bytes;
}

}  // namespace

Json to_json(const Result& result) {
  Json json = {{"schema", kResultSchema},
               {"workload", result.workload},
               {"hardware", hardware_json(result.hardware)},
               {"lowering", result.lowering},
               {"precision", result.precision},
               {"objective", result.objective}};
  add_counters(json, result.total, result.hardware);
  const Rates rates = rates_of(result.total, result.hardware);
  for (const RateField& field : kRateFields) json[field.name] = rates.*field.member;
  json["lower_bound_cycles"] = result.lower_bound_cycles;
  json["lower_bound_by"] = name_of(result.lower_bound_by);
  json["estimated_area_mm2"] = isa::estimate_area_mm2(result.hardware);
  const isa::Area area = isa::estimate_area(result.hardware);
  for (const isa::Block block : all_of<isa::Block>())
    json["estimated_area_by_block_mm2"][name_of(block)] = area[block];
  const isa::MemoryPace pace = isa::memory_pace(result.hardware);
  json["peak_dram_bytes_per_cycle"] = pace.bytes_per_cycle * (pace.shared ? 1 : 2);
  Json& layers = json["layers"] = Json::array();
  for (const LayerResult& layer : result.layers) {
    layers.push_back(layer_json(layer, result.hardware));
  }
  if (!result.warnings.empty()) json["warnings"] = result.warnings;
  if (!result.command.empty()) json["command"] = result.command;
  Json& cores = json["cores"] = Json::array();
  for (const CoreUse& core : result.cores) {
    cores.push_back({{"compute_cycles", core.compute_cycles},
                     {"waiting_cycles", core.waiting_cycles},
                     {"interconnect_bytes", core.interconnect_bytes}});
  }
  // That of the first core stands for the run's.
  for (std::size_t core = 0; core < result.activity.size(); ++core) {
    Json& owner = core == 0 ? json : json["cores"][core];
    owner["activity"] = activity_json(result.activity[core]);
    owner["activity_idle_cycles"] = idle_cycles_json(result.activity[core]);
  }
  for (const Interval& extent : result.layer_extents)
    json["layer_extents"].push_back({extent.start, extent.end});
  return json;
}

Result result_from_json(const Json& json) {
  try {
    if (json.at("schema") != kResultSchema) {
      throw Error("schema", fmt::format("only version {} can be read", kResultSchema));
    }
    Result result{.hardware = read_hardware(json.at("hardware")), .total = read_counters(json)};
    json.at("workload").get_to(result.workload);
    json.at("lowering").get_to(result.lowering);
    json.at("precision").get_to(result.precision);
    json.at("objective").get_to(result.objective);
    json.at("lower_bound_cycles").get_to(result.lower_bound_cycles);
    result.lower_bound_by = parse_name<Limit>(json.at("lower_bound_by").get<std::string>());
    for (const Json& layer : json.at("layers")) result.layers.push_back(read_layer(layer));
    result.warnings = json.value("warnings", std::vector<std::string>{});
    result.command = json.value("command", "");
    if (json.contains("activity")) result.activity.push_back(read_activity(json));
    for (const Json& core : json.at("cores")) {
      result.cores.push_back(
          {core.at("compute_cycles"), core.at("waiting_cycles"), core.at("interconnect_bytes")});
      if (core.contains("activity")) result.activity.push_back(read_activity(core));
    }
    for (const Json& row : json.value("layer_extents", Json::array()))
      result.layer_extents.push_back({row.at(0), row.at(1), std::ssize(result.layer_extents)});
    return result;
  } catch (const Json::exception& problem) {
    throw Error("", fmt::format("it is not the result of a run: {}", problem.what()));
  }
}

// MessagePack carries tensors, and names that are not UTF-8, as they are.
std::string serialise(const Result& result) {
  Json json = to_json(result);
  json["outputs"] = tensors_json(result.outputs);
  return packed(json);
}

Result deserialise(std::string_view bytes) {
  const Json json = Json::from_msgpack(bytes);
  Result result = result_from_json(json);
  result.outputs = read_tensors(json.at("outputs"));
  return result;
}

std::string serialise_tensors(const std::vector<Tensor>& tensors) {
  return packed(tensors_json(tensors));
}

std::vector<Tensor> deserialise_tensors(std::string_view bytes) {
  return read_tensors(Json::from_msgpack(bytes));
}

}  // namespace stridesim::runner
