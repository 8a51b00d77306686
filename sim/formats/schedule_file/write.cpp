#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/schedule_file.hpp"
#include "formats/schedule_file/pieces.hpp"
#include "formats/schedule_file/slots.hpp"

namespace stridesim::formats {
namespace {

constexpr std::string_view kScheduleHeader =
    R"(# A stridesim schedule. Edit it, and pin it with --schedule FILE.
# Delete a layer to leave it to the compiler, or its steps to pin only its lowering.
#
# lowering      How a Conv runs that has stride > kernel, or exceeds a limit of the engine.
# stripes       Starts a group, whose layers take turns, each with this many stripes of its rows.
# joins         Puts a layer in the group before it. Keep or delete a group as a whole.
# kind          What a step does: conv, matmul, map, pool, pad, slice, copy, lookup, overwrite,
#               sort or resample.
# result        Where that tensor lies: memory, sram, residual (in SRAM, over the residual), or
#               stripes (in a rolling buffer of its group).
# cores         How many cores share the step, 1 unless given.
# split         What they share out: rows (the default) or filters.
# tile          One conv instruction: output pixels, groups, filters of a group, input channels
#               and kernel taps. Groups and taps are 1 unless given.
# outer         What the outer loop goes over: pixels or filters.
# slots         How many tiles are on chip at once, 0 unless given: weights, input, residual,
#               output, lists (bias, scales and zero points) and sums (in the accumulators).
# fetch         What loads fetch where stride > kernel: taps (the default), rows or all.
# band          Under conv.wait_for_input, the outputs whose whole input is on chip at once.
# buffer_bytes  The SRAM for the tiles of a step that is not a conv or a matmul.
#
# pixels, taps and band are [batch, depth, height, width], and leading 1s may be left out.
)";

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Whether every YAML reader takes `name`, without quotes, as that text.
bool needs_no_quotes(std::string_view name) {
  constexpr auto kReserved = spelled("null", "true", "false", "yes", "no", "on", "off", "y", "n");
  const auto may_start = [](char c) { return is_ascii_letter(c) || c == '_' || c == '/'; };
  const auto may_follow = [&](char c) {
    return may_start(c) || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '#';
  };
  return !name.empty() && may_start(name.front()) && std::ranges::all_of(name, may_follow) &&
         std::ranges::count(kReserved, lower_case(name)) == 0;
}

/// yaml-cpp's emitter would replace bytes that are not UTF-8, and the name would match no layer.
std::string name_scalar(const std::string& name) {
  if (needs_no_quotes(name)) return name;
  std::string text = "\"";
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      text += fmt::format("\\x{:02x}", byte);
    } else {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
  }
  return text + '"';
}

/// Height and width always show, so that a lone number is not taken for a square.
std::string axes_list(const schedule::PerPixelAxis<int64_t>& sizes) {
  std::span<const int64_t> shown = sizes;
  while (shown.size() > 2 && shown.front() == 1) shown = shown.subspan(1);
  return fmt::format("[{}]", joined(shown, ", "));
}

std::string tile_entries(const schedule::ConvTile& tile) {
  std::string text = "pixels: " + axes_list(tile.pixels);
  if (tile.columns.groups != 1) text += fmt::format(", groups: {}", tile.columns.groups);
  text += fmt::format(", filters: {}, channels: {}", tile.columns.filters, tile.reduction.channels);
  if (tile.reduction.taps != schedule::ReductionTile{}.taps) {
    text += ", taps: " + axes_list(tile.reduction.taps);
  }
  return text;
}

std::string slot_entries(const schedule::Slots& slots) {
  std::vector<std::string> entries;
  for (const auto& [name, count] : kSlotKeys) {
    if (slots.*count != 0) entries.push_back(fmt::format("{}: {}", name, slots.*count));
  }
  return joined(entries, ", ");
}

std::vector<std::string> with_placement(std::vector<std::string> entries,
                                        const schedule::Step& step) {
  if (step.split.cores > 1) {
    entries.push_back(fmt::format("cores: {}", step.split.cores));
    entries.push_back(fmt::format("split: {}", name_of(step.split.by)));
  }
  entries.push_back(fmt::format("result: {}", name_of(step.result)));
  return entries;
}

std::string conv_step_lines(const schedule::ConvPlan& plan, const schedule::Step& step) {
  std::vector<std::string> lines{fmt::format("kind: {}", name_of(step.kind)),
                                 fmt::format("tile: {{{}}}", tile_entries(plan.tile)),
                                 fmt::format("outer: {}", name_of(plan.outer))};
  if (plan.slots != schedule::Slots{}) {
    lines.push_back(fmt::format("slots: {{{}}}", slot_entries(plan.slots)));
  }
  if (plan.fetch != schedule::Fetch::taps) {
    lines.push_back(fmt::format("fetch: {}", name_of(plan.fetch)));
  }
  if (plan.band) lines.push_back("band: " + axes_list(*plan.band));
  return joined(with_placement(std::move(lines), step), "\n        ");
}

std::string step_lines(const schedule::Step& step) {
  const auto* conv = std::get_if<schedule::ConvPlan>(&step.plan);
  ensure((conv != nullptr) == is_on_engine(step.kind), "a step's plan does not suit its kind");
  if (conv != nullptr) return conv_step_lines(*conv, step);
  return fmt::format("{{kind: {}, buffer_bytes: {}, {}}}", name_of(step.kind),
                     size_text(std::get<schedule::StreamPlan>(step.plan).buffer_bytes),
                     joined(with_placement({}, step), ", "));
}

std::string layer_block(const schedule::Layer& layer, const schedule::Group& group) {
  std::string text = fmt::format("{} {}\n", kLayerOpening, name_scalar(layer.name));
  if (layer.lowering) text += fmt::format("    lowering: {}\n", name_of(*layer.lowering));
  if (group.stripes > 1)
    text += &layer == group.layers.data() ? fmt::format("    stripes: {}\n", group.stripes)
                                          : "    joins: true\n";
  if (!layer.steps.empty()) text += "    steps:\n";
  for (const schedule::Step& step : layer.steps) text += "      - " + step_lines(step) + '\n';
  return text;
}

}  // namespace

std::string schedule_text(const schedule::Schedule& schedule) {
  std::string text = fmt::format("{}version: {}\nlayers:", kScheduleHeader, kScheduleVersion);
  if (schedule.groups.empty()) return text + " []\n";
  for (const schedule::Group& group : schedule.groups) {
    ensure(group.layers.size() == 1 || group.stripes > 1,
           "a schedule file holds no group of one stripe");
    for (const schedule::Layer& layer : group.layers) text += layer_block(layer, group);
  }
  return text;
}

}  // namespace stridesim::formats
