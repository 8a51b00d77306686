#include <fmt/core.h>

#include <algorithm>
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
  std::size_t core = 0;
  Track unit{};
  std::size_t position = 0;  ///< Among the unit's instructions.
  bool starts = false;
};

/// A unit's instructions under way, from position to layer.
using InFlight = std::map<std::size_t, int64_t>;

std::string code_of(std::size_t core, Track unit, Signal signal) {
  const auto letter = static_cast<char>('A' + static_cast<std::size_t>(unit) * kCount<Signal> +
                                        static_cast<std::size_t>(signal));
  return core == 0 ? std::string{letter} : fmt::format("{}{}", letter, core);
}

/// A `$` could end the comment.
std::string comment_text(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, '$', '?');
  return text;
}

std::string declarations(std::size_t core) {
  std::string text;
  for (const Track unit : all_of<Track>()) {
    text += fmt::format("$scope module {} $end\n", name_of(unit));
    for (const Signal signal : all_of<Signal>()) {
      text += fmt::format("$var {} {} {} $end\n", signal == Signal::busy ? "wire 1" : "integer 32",
                          code_of(core, unit, signal), name_of(signal));
    }
    text += "$upscope $end\n";
  }
  return text;
}

std::string header(const runner::Result& result, std::size_t cores) {
  std::string text = fmt::format("$comment\n  {} at {} MHz\n", comment_text(result.workload),
                                 result.hardware.clock_mhz);
  for (std::size_t i = 0; i < result.layers.size(); ++i) {
    text += fmt::format("  layer {}: {}\n", i, comment_text(result.layers[i].layer.name));
  }
  text += "$end\n$timescale 1 ps $end\n$scope module npu $end\n";
  for (std::size_t core = 0; core < cores; ++core) {
    text += cores == 1 ? declarations(core)
                       : fmt::format("$scope module core{} $end\n{}$upscope $end\n", core,
                                     declarations(core));
  }
  return text + "$upscope $end\n$enddefinitions $end\n";
}

std::vector<Edge> edges_of(std::span<const runner::Activity> cores) {
  std::vector<Edge> edges;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    for (const Track unit : all_of<Track>()) {
      for (std::size_t i = 0; const runner::Interval& interval : cores[core][unit]) {
        edges.push_back({interval.start, core, unit, i, true});
        edges.push_back({interval.end, core, unit, i++, false});
      }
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
std::string changes(std::size_t core, const PerEnum<Track, InFlight>& units,
                    PerEnum<Track, PerEnum<Signal, std::string>>& shown) {
  std::string lines;
  for (const Track unit : all_of<Track>()) {
    for (const Signal signal : all_of<Signal>()) {
      const std::string value = value_of(signal, units[unit]);
      if (value != shown[unit][signal]) lines += value + code_of(core, unit, signal) + '\n';
      shown[unit][signal] = value;
    }
  }
  return lines;
}

}  // namespace

std::string vcd_trace(const runner::Result& result, std::span<const runner::Activity> cores) {
  std::string text = header(result, cores.size());
  std::vector<PerEnum<Track, InFlight>> units(cores.size());
  std::vector<PerEnum<Track, PerEnum<Signal, std::string>>> shown(cores.size());
  int64_t cycle = 0;
  const auto dump = [&] {
    std::string lines;
    for (std::size_t core = 0; core < cores.size(); ++core)
      lines += changes(core, units[core], shown[core]);
    if (lines.empty()) return;
    const double time_ps = static_cast<double>(cycle) * 1e6 / result.hardware.clock_mhz;
    text += fmt::format("#{:.0f}\n{}", time_ps, lines);
  };
  for (const Edge& edge : edges_of(cores)) {
    if (edge.cycle != cycle) dump();
    cycle = edge.cycle;
    if (edge.starts) {
      units[edge.core][edge.unit][edge.position] = cores[edge.core][edge.unit][edge.position].layer;
    } else {
      units[edge.core][edge.unit].erase(edge.position);
    }
  }
  dump();
  return text;
}

}  // namespace stridesim::report
