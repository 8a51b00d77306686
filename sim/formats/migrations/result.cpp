#include "formats/migrations/result.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "formats/migrations/hardware.hpp"
#include "isa/hardware/keys.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::formats::migrations {
namespace {

using Json = nlohmann::json;

std::string setting_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// A key that came later has its default, which is the behaviour from before it.
void add_missing_keys(Json& sections, const isa::Hardware& hardware) {
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    const std::size_t dot = key.name.find('.');
    Json& section = sections[key.name.substr(0, dot)];
    std::visit([&](const auto& value) { section.emplace(key.name.substr(dot + 1), value); },
               key.get(hardware));
  }
}

void upgrade_sections(Json& sections) {
  isa::Hardware hardware;
  hardware.weights_dequantizer_lanes = 0;
  RemovedKeys removed;
  for (const auto& section : sections.items()) {
    for (const auto& key : section.value().items()) {
      const std::string name = section.key() + "." + key.key();
      const std::string text = setting_text(key.value());
      if (!removed.take(name, text)) isa::set_key(hardware, name, text);
    }
  }
  upgrade_hardware(hardware, removed);
  sections = Json::object();
  add_missing_keys(sections, hardware);
}

void add_later_counters(Json& counters) {
  for (const char* name : {"int16_macs", "bf16_macs", "depthwise_macs", "decoded_bytes", "runs",
                           "useful_read_bytes", "slice_busy_cycles", "slice_stalled_cycles",
                           "pad_busy_cycles", "pad_stalled_cycles", "skip_busy_cycles"}) {
    counters.emplace(name, 0);
  }
  for (const char* cause : {"decoder", "copy"}) counters["cycle_causes"].emplace(cause, 0);
}

void upgrade_work(Json& work, const std::string& type) {
  work.emplace("compulsory", Json{{"read_bytes", 0}, {"write_bytes", 0}});
  for (Json& product : work.at("products")) {
    if (product["type"].is_null()) product["type"] = type;
    product.emplace("sparsity", Json{{"kept", 1}, {"block", 1}});
  }
}

/// Returns its useful MACs.
std::uint64_t upgrade_layer(Json& layer) {
  add_later_counters(layer);
  const auto count = [&](const std::string& name) { return layer.value(name, std::uint64_t{0}); };
  std::uint64_t executed = 0;
  std::string main_type = "fp16";
  for (const std::string type : {"int8", "int16", "fp16", "bf16", "fp32"}) {
    executed += count(type + "_macs");
    if (count(type + "_macs") > count(main_type + "_macs")) main_type = type;
  }
  if (layer.contains("work")) upgrade_work(layer["work"], main_type);
  return layer["useful_macs"] = std::min(count("macs"), executed);
}

/// A unit that came later did nothing.
void add_missing_tracks(Json& owner) {
  if (!owner.contains("activity")) return;
  Json& tracks = owner["activity"];
  for (const char* unit : {"slice", "pad"}) tracks.emplace(unit, Json::array());
  for (const std::string_view queue : kNames<isa::Queue>) tracks.emplace(queue, Json::array());
  for (const auto& unit : owner["activity"].items())
    owner["activity_idle_cycles"].emplace(unit.key(), std::vector<int>(unit.value().size()));
}

void upgrade_first_release(Json& run) {
  upgrade_sections(run.at("hardware"));
  add_later_counters(run);
  std::uint64_t useful_macs = 0;
  for (Json& layer : run.at("layers")) useful_macs += upgrade_layer(layer);
  run["useful_macs"] = useful_macs;
  run.emplace("lower_bound_by", "none");
}

void add_latest_counters(Json& counters) {
  // Old hardware gives energy.dram_pj_per_bit a number, so its energy needs no activates.
  for (const char* name : {"line_buffer_access_bytes", "dram_activates", "dequantized_weights"})
    counters.emplace(name, 0);
  counters.emplace("interconnect_bytes", counters.value("dram_read_bytes", std::uint64_t{0}) +
                                             counters.value("dram_write_bytes", std::uint64_t{0}));
  counters.emplace("fetched_bytes", counters.value("dram_read_bytes", std::uint64_t{0}));
  counters["cycle_causes"].emplace("other_cores", 0);
}

void upgrade_counters(Json& run) {
  if (!run.contains("useful_macs")) upgrade_first_release(run);
  run.emplace("objective", "cycles");
  run.at("hardware")["weights"].emplace("dequantizer_lanes", 0);
  add_latest_counters(run);
  std::ranges::for_each(run.at("layers"), add_latest_counters);
  run["cores"].push_back({{"compute_cycles", run.value("compute_cycles", std::uint64_t{0})},
                          {"waiting_cycles", 0},
                          {"interconnect_bytes", run.at("interconnect_bytes")}});
}

// Fields have only been added, so the schema is still 1, and an old run is one without the latest.
void upgrade_run(Json& run) {
  if (!run.contains("cores")) upgrade_counters(run);
  add_missing_keys(run.at("hardware"), isa::Hardware());
  add_missing_tracks(run);
  std::ranges::for_each(run.at("cores"), add_missing_tracks);
}

void upgrade_variants(Json& comparison) {
  for (Json& run : comparison.at("variants")) upgrade_run(run);
}

}  // namespace

void upgrade_result(Json& result) {
  if (result.contains("comparisons")) {
    std::ranges::for_each(result["comparisons"], upgrade_variants);
  } else if (result.contains("variants")) {
    upgrade_variants(result);
  } else {
    upgrade_run(result);
  }
}

}  // namespace stridesim::formats::migrations
