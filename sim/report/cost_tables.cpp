#include "report/cost_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "lowering/options.hpp"
#include "report/change_text.hpp"
#include "report/layout.hpp"
#include "report/silicon.hpp"

namespace stridesim::report {
namespace {

using studies::Comparison;
using studies::Standing;
using studies::Verdict;

constexpr std::size_t kMostLayerRows = 3;
constexpr std::size_t kMostLayerBlocks = 5;
constexpr int64_t kRewrittenNameWidth = 44;

/// Some layers, with a row of the table for each variant.
struct Block {
  std::string title;
  std::function<bool(const std::string&)> has_layer;
  /// Where the verdict has judged these layers' cycles, if it has.
  studies::Change<int64_t> Standing::*judged = nullptr;
};

/// What a block costs in one variant.
struct Cost {
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
  std::set<std::string> lowerings;  ///< How its layers ran; "" for one that needs no lowering.
};

Cost cost_of(const Block& block, const runner::Result& result) {
  Cost cost;
  for (const auto& [layer, counters] : result.layers) {
    if (!block.has_layer(layer.name)) continue;
    cost.cycles += counters.cycles;
    cost.dram_bytes += counters.dram_read_bytes + counters.dram_write_bytes;
    cost.lowerings.insert(layer.lowering);
  }
  return cost;
}

/// With what `auto` chose, if it chose the same for all the layers.
std::string row_label(const std::string& variant, const Cost& cost) {
  const bool chose = variant == name_of(Lowering::automatic) && cost.lowerings.size() == 1 &&
                     !cost.lowerings.contains("");
  return chose ? fmt::format("  {} ({})", variant, *cost.lowerings.begin()) : "  " + variant;
}

void add_block(Table& table, const Block& block, const Comparison& comparison,
               const Verdict& verdict) {
  const Cost dense = cost_of(block, comparison.reference().result);
  const Cost skip = cost_of(block, comparison.reference_skip().result);
  table.add({fitted(block.title, kPageWidth)});
  for (const auto& [name, result, needs] : comparison.variants) {
    const Cost cost = cost_of(block, result);
    const auto cycles_against = [&](const Standing& standing, const Cost& base) {
      return block.judged != nullptr ? change_cell(standing.*block.judged)
                                     : change(cost.cycles, base.cycles);
    };
    const studies::Standings& standings = verdict.standings.at(name);
    table.add(
        {row_label(name, cost), grouped(cost.cycles), cycles_against(standings.reference, dense),
         cycles_against(standings.reference_skip, skip), traffic_text(cost.dram_bytes),
         change(cost.dram_bytes, dense.dram_bytes), change(cost.dram_bytes, skip.dram_bytes)});
  }
}

std::string cost_table(const std::vector<Block>& blocks, const Comparison& comparison,
                       const Verdict& verdict) {
  Table table(1);
  table.add({"", "", "Cycles vs", "Cycles vs", "DRAM", "Traffic vs", "Traffic vs"});
  table.add(
      {"", "Cycles", "reference", "reference-skip", "traffic", "reference", "reference-skip"});
  for (const Block& block : blocks) add_block(table, block, comparison, verdict);
  return table.text();
}

std::vector<std::string> slowest_rewritten_layers(const runner::Result& result, std::size_t most) {
  std::vector<const runner::LayerResult*> layers;
  for (const runner::LayerResult& ran : result.layers) {
    if (!ran.layer.lowering.empty()) layers.push_back(&ran);
  }
  std::ranges::stable_sort(layers, std::greater(),
                           [](const runner::LayerResult* ran) { return ran->counters.cycles; });
  std::vector<std::string> names(std::min(layers.size(), most));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = layers[i]->layer.name;
  return names;
}

}  // namespace

std::string variant_table(const Comparison& comparison, const Verdict& verdict) {
  const bool skips =
      verdict.against_faster(verdict.best()).baseline == comparison.reference_skip().name;
  Table table(2);
  table.add({"Variant", "Stride logic", "Cycles", "Change", "Energy", "Area", "DRAM traffic"});
  for (const studies::Variant& variant : comparison.variants) {
    const studies::Standings& both = verdict.standings.at(variant.name);
    const Standing& standing = skips ? both.reference_skip : both.reference;
    const runner::Counters& total = variant.result.total;
    table.add({variant.name, stride_hardware(variant), grouped(total.cycles),
               change_cell(standing.cycles), change_cell(standing.energy_pj),
               area_cell(standing.area_mm2),
               traffic_text(total.dram_read_bytes + total.dram_write_bytes)});
  }
  return table.text();
}

std::string costliest_layers(const Comparison& comparison, const Verdict& verdict) {
  const studies::Variant& best = comparison.variant(verdict.best());
  const auto cycles_by_layer = [](const studies::Variant& variant) {
    std::map<std::string, int64_t> cycles;
    for (const auto& [layer, counters] : variant.result.layers)
      cycles[layer.name] += counters.cycles;
    return cycles;
  };
  auto dense = cycles_by_layer(comparison.reference());
  auto skip = cycles_by_layer(comparison.reference_skip());
  auto lowered = cycles_by_layer(best);
  const auto spread = [&](const std::string& layer) {
    const auto [least, most] = std::minmax({dense[layer], skip[layer], lowered[layer]});
    return most - least;
  };
  std::vector<std::string> layers = verdict.rewritten_layers;
  std::ranges::stable_sort(layers, std::greater(), spread);
  const int64_t noise = verdict.against_faster(best.name).noise_cycles;
  const std::size_t differing = std::ranges::count_if(
      layers, [&](const std::string& layer) { return spread(layer) > noise; });
  if (differing == 0) return "";

  Table table(1);
  table.add({"Cycles of the layers that differ most", "reference", "reference-skip", best.name});
  for (const std::string& layer : layers)
    table.add({layer, grouped(dense[layer]), grouped(skip[layer]), grouped(lowered[layer])});
  table.fit_names(kRewrittenNameWidth);
  table.keep_first(1 + std::min(differing, kMostLayerRows));
  return '\n' + table.text();
}

std::string network_cost_table(const Comparison& comparison, const Verdict& verdict) {
  const std::vector<std::string>& names = verdict.rewritten_layers;
  const std::set<std::string> rewritten(names.begin(), names.end());
  std::vector<Block> blocks{
      {"Whole network", [](const std::string&) { return true; }, &Standing::cycles}};
  if (names.empty()) return cost_table(blocks, comparison, verdict);
  blocks.push_back({names.size() == 1 ? "Rewritten layer: " + names.front() : "Rewritten layers",
                    [&](const std::string& name) { return rewritten.contains(name); },
                    &Standing::rewritten_cycles});
  if (verdict.standings.at(verdict.best()).reference.other_cycles.baseline > 0) {
    blocks.push_back({"Other layers",
                      [&](const std::string& name) { return !rewritten.contains(name); },
                      &Standing::other_cycles});
  }
  return cost_table(blocks, comparison, verdict);
}

std::string layer_cost_table(const Comparison& comparison, const Verdict& verdict) {
  std::vector<std::string> shown = verdict.rewritten_layers;
  std::string caption = "Each rewritten layer:";
  if (shown.size() > kMostLayerBlocks) {
    caption = fmt::format(
        "The {} of the {} rewritten layers that take {} the longest (--json and --out give all):",
        kMostLayerBlocks, grouped(std::ssize(shown)), verdict.best());
    shown = slowest_rewritten_layers(comparison.variant(verdict.best()).result, kMostLayerBlocks);
  }
  std::vector<Block> blocks;
  blocks.reserve(shown.size());
  for (const std::string& layer : shown) {
    blocks.push_back({layer, [&layer](const std::string& name) { return name == layer; }});
  }
  return paragraph(caption) + cost_table(blocks, comparison, verdict);
}

}  // namespace stridesim::report
