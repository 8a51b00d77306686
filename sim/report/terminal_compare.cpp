#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/layout.hpp"
#include "report/silicon.hpp"
#include "report/terminal.hpp"

namespace stridesim::report {
namespace {

using studies::Comparison;
using studies::Variant;

/// What some layers cost in one variant.
struct Cost {
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
  std::string lowering;  ///< For a single layer, how it ran.

  void add(const runner::Counters& counters) {
    cycles += counters.cycles;
    dram_bytes += counters.dram_read_bytes + counters.dram_write_bytes;
  }
};

/// A block of the table, with a cost for each variant in order.
struct Block {
  std::string title;
  std::vector<Cost> costs;
};

/// The layers that any lowering rewrote, in the network's order.
std::vector<std::string> rewritten_layers(const Comparison& comparison) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Variant& variant : comparison.lowered()) {
    for (const auto& [layer, counters] : variant.result.layers) {
      if (!layer.lowering.empty() && seen.insert(layer.name).second) names.push_back(layer.name);
    }
  }
  return names;
}

std::vector<Block> blocks_of(const Comparison& comparison,
                             const std::vector<std::string>& rewritten) {
  const std::vector<Cost> nothing(comparison.variants.size());
  std::vector<Block> blocks;
  std::map<std::string, std::size_t> block_of_layer;
  for (const std::string& name : rewritten) {
    block_of_layer[name] = blocks.size();
    blocks.push_back({fitted(name, kPageWidth), nothing});
  }
  Block others{"Other layers", nothing};
  Block total{"Total", nothing};
  for (std::size_t i = 0; i < comparison.variants.size(); ++i) {
    const runner::Result& result = comparison.variants[i].result;
    total.costs[i].add(result.total);
    for (const auto& [layer, counters] : result.layers) {
      const auto found = block_of_layer.find(layer.name);
      Cost& cost = (found == block_of_layer.end() ? others : blocks[found->second]).costs[i];
      cost.add(counters);
      cost.lowering = layer.lowering;
    }
  }
  if (!rewritten.empty() && others.costs.front().cycles > 0) blocks.push_back(others);
  blocks.push_back(total);
  return blocks;
}

std::string cost_table(const Comparison& comparison, const std::vector<Block>& blocks) {
  Table table(1);
  table.add({"", "Cycles", "vs ref", "vs skip", "DRAM bytes", "vs ref", "vs skip"});
  for (const Block& block : blocks) {
    table.add({block.title});
    const Cost& reference = block.costs[0];
    const Cost& skip = block.costs[1];
    for (std::size_t i = 0; i < block.costs.size(); ++i) {
      const Cost& cost = block.costs[i];
      std::string label = "  " + comparison.variants[i].name;
      const bool chose = label == "  auto" && !cost.lowering.empty();
      if (chose) label += fmt::format(" ({})", cost.lowering);
      table.add({label, grouped(cost.cycles), change(cost.cycles, reference.cycles),
                 change(cost.cycles, skip.cycles), grouped(cost.dram_bytes),
                 change(cost.dram_bytes, reference.dram_bytes),
                 change(cost.dram_bytes, skip.dram_bytes)});
    }
  }
  return table.text();
}

std::string cycles_against(const Variant& variant, const Variant& base) {
  const int64_t extra = variant.result.total.cycles - base.result.total.cycles;
  if (extra == 0) return "as many cycles as " + base.name;
  return fmt::format("{} {} than {} ({})", counted(std::abs(extra), "cycle"),
                     extra > 0 ? "more" : "fewer", base.name,
                     change(variant.result.total.cycles, base.result.total.cycles));
}

/// A rewrite changes what stays in SRAM, and so how its neighbours are scheduled. When that is most
/// of the difference, the total alone would credit or blame the rewrite itself.
std::string knock_on(const Variant& variant, const Variant& base,
                     const std::vector<std::string>& rewritten) {
  const std::set<std::string> names(rewritten.begin(), rewritten.end());
  const auto own_cycles = [&](const Variant& of) {
    int64_t cycles = 0;
    for (const auto& [layer, counters] : of.result.layers) {
      if (names.contains(layer.name)) cycles += counters.cycles;
    }
    return cycles;
  };
  const int64_t own = own_cycles(variant) - own_cycles(base);
  const int64_t others = variant.result.total.cycles - base.result.total.cycles - own;
  if (std::abs(others) <= std::abs(own)) return "";
  return fmt::format(
      " The difference from {} comes mostly from how the other layers are scheduled ({} {}).",
      base.name, counted(std::abs(others), "cycle"), others > 0 ? "more" : "fewer");
}

std::string cost_verdict(const Comparison& comparison, const std::vector<std::string>& rewritten) {
  if (rewritten.empty()) return "No Conv has stride > kernel, so nothing was rewritten.\n";
  const Variant& best = best_lowering(comparison);
  return paragraph(fmt::format(
             "Rewrote {} with stride > kernel. {} {}, takes {} and {}.{}",
             counted(std::ssize(rewritten), "layer"),
             comparison.lowered().size() > 1 ? "The fastest lowering," : "The lowering,", best.name,
             cycles_against(best, comparison.reference()),
             cycles_against(best, comparison.reference_skip()),
             knock_on(best, comparison.reference_skip(), rewritten))) +
         paragraph(silicon_verdict(comparison));
}

std::string value_verdict(const Comparison& comparison) {
  if (!comparison.values) return "The values were not compared: the run was timing-only.\n";
  const studies::ValueCheck& check = *comparison.values;
  if (check.mismatches.empty()) {
    return paragraph(fmt::format(
        "The values match: every variant gives exactly the reference's outputs, which are within "
        "rounding of the host evaluator's (error {:.2g}, tolerance {:g}).",
        check.error, check.tolerance));
  }
  std::string text = "THE VALUES DO NOT MATCH.\n";
  for (const auto& [variant, against, output, element] : check.mismatches) {
    text += paragraph(fmt::format("{}: output '{}' at [{}] is {:.9g}, but the {} gives {:.9g}.",
                                  variant, output, joined(element.index, ", "), element.value,
                                  against, element.expected));
  }
  return text;
}

}  // namespace

std::string terminal_text(const Comparison& comparison) {
  const std::vector<std::string> rewritten = rewritten_layers(comparison);
  std::string text = headline(comparison.reference().result);
  text +=
      "Both references run it untransformed, on an engine that takes any stride: reference (ref)\n"
      "also fetches the pixels that the stride skips, and reference-skip (skip) does not.\n\n";
  text += cost_table(comparison, blocks_of(comparison, rewritten)) + '\n';
  text +=
      "Each variant is priced for the hardware that it needs. Energy and area are estimates, and "
      "the\ncycles also depend on how well the compiler schedules each one.\n";
  text += silicon_table(comparison) + '\n';
  for (const auto& [variant, reason, grounds] : comparison.refusals) {
    text += paragraph(fmt::format("{} cannot run: {}", variant, joined(split(reason, '\n'), " ")));
  }
  return text + cost_verdict(comparison, rewritten) + value_verdict(comparison);
}

}  // namespace stridesim::report
