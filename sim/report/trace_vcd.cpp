#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "base/text.hpp"
#include "report/traces.hpp"

namespace stridesim::report {
namespace {

using runner::Track;

enum class Signal { busy, in_flight, layer };
constexpr auto names_of(Signal /*tag*/) { return spelled("busy", "in_flight", "layer"); }

/// An instruction's start or end.
struct Edge {
  int64_t cycle = 0;
  Track unit{};
  std::size_t position = 0;  ///< Among the unit's instructions.
  bool starts = false;
};

/// A unit's instructions under way, from position to layer.
using InFlight = std::map<std::size_t, int64_t>;

char code_of(Track unit, Signal signal) {
  return static_cast<char>('A' + static_cast<std::size_t>(unit) * kCount<Signal> +
                           static_cast<std::size_t>(signal));
}

/// A `$` could end the comment.
std::string comment_text(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, '$', '?');
  return text;
}

std::string header(const runner::Result& result) {
  std::string text = fmt::format("$comment\n  {} at {} MHz\n", comment_text(result.workload),
                                 result.hardware.clock_mhz);
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    text += fmt::format("  layer {}: {}\n", i, comment_text(result.layers[i].layer.name));
  }
  text += "$end\n$timescale 1 ps $end\n$scope module npu $end\n";
  for (const Track unit : all_of<Track>()) {
    text += fmt::format("$scope module {} $end\n", name_of(unit));
    for (const Signal signal : all_of<Signal>()) {
      text += fmt::format("$var {} {} {} $end\n", signal == Signal::busy ? "wire 1" : "integer 32",
                          code_of(unit, signal), name_of(signal));
    }
    text += "$upscope $end\n";
  }
  return text + "$upscope $end\n$enddefinitions $end\n";
}

std::vector<Edge> edges_of(const runner::Activity& instructions) {
  std::vector<Edge> edges;
  for (const Track unit : all_of<Track>()) {
    for (std::size_t i = 0; i < instructions[unit].size(); ++i) {
      edges.push_back({instructions[unit][i].start, unit, i, true});
      edges.push_back({instructions[unit][i].end, unit, i, false});
    }
  }
  std::ranges::stable_sort(edges, {}, &Edge::cycle);
  return edges;
}

/// A value as it stands before its signal's code.
std::string value_of(Signal signal, const InFlight& in_flight) {
  if (signal == Signal::busy) return in_flight.empty() ? "0" : "1";
  if (signal == Signal::in_flight) return fmt::format("b{:b} ", in_flight.size());
  return in_flight.empty() ? "bx " : fmt::format("b{:b} ", in_flight.begin()->second);
}

/// The lines for the values that differ from `shown`, which is brought up to date.
std::string changes(const PerEnum<Track, InFlight>& units,
                    PerEnum<Track, PerEnum<Signal, std::string>>& shown) {
  std::string lines;
  for (const Track unit : all_of<Track>()) {
    for (const Signal signal : all_of<Signal>()) {
      const std::string value = value_of(signal, units[unit]);
      if (value != shown[unit][signal]) lines += value + code_of(unit, signal) + '\n';
      shown[unit][signal] = value;
    }
  }
  return lines;
}

}  // namespace

std::string vcd_trace(const runner::Result& result, const runner::Activity& instructions) {
  std::string text = header(result);
  PerEnum<Track, InFlight> units;
  PerEnum<Track, PerEnum<Signal, std::string>> shown;
  int64_t cycle = 0;
  const auto dump = [&] {
    const std::string lines = changes(units, shown);
    if (lines.empty()) return;
    const double time_ps = static_cast<double>(cycle) * 1e6 / result.hardware.clock_mhz;
    fmt::format_to(std::back_inserter(text), "#{:.0f}\n{}", time_ps, lines);
  };
  for (const Edge& edge : edges_of(instructions)) {
    if (edge.cycle != cycle) dump();
    cycle = edge.cycle;
    if (edge.starts) {
      units[edge.unit][edge.position] = instructions[edge.unit][edge.position].layer;
    } else {
      units[edge.unit].erase(edge.position);
    }
  }
  dump();
  return text;
}

}  // namespace stridesim::report
