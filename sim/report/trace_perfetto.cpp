#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "report/traces.hpp"

namespace stridesim::report {
namespace {

using runner::Interval;
using Lane = std::vector<Interval>;

std::string json_string(const std::string& text) {
  return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                           nlohmann::ordered_json::error_handler_t::replace);
}

/// The slices of a track must nest, so an interval that overlaps takes the first free track.
std::vector<Lane> without_overlaps(const std::vector<Interval>& intervals) {
  std::vector<Lane> tracks;
  for (const Interval& interval : intervals) {
    const auto free = std::ranges::find_if(
        tracks, [&](const Lane& track) { return track.back().end <= interval.start; });
    (free == tracks.end() ? tracks.emplace_back() : *free).push_back(interval);
  }
  return tracks;
}

/// Formats events straight into text: a document of them would take many times the memory.
class EventWriter {
 public:
  explicit EventWriter(const runner::Result& result) : clock_mhz_(result.hardware.clock_mhz) {
    for (const runner::LayerResult& layer : result.layers) {
      labels_.push_back(fmt::format(R"("name":{},"cat":{})", json_string(layer.layer.name),
                                    json_string(layer.layer.op)));
    }
    text_ = fmt::format(R"({{"displayTimeUnit":"ns","traceEvents":[)"
                        "\n"
                        R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                        json_string(result.workload));
  }

  void add_track(const std::string& name, const Lane& track) {
    ++track_;
    add("M", fmt::format(R"("name":"thread_name","args":{{"name":"{}"}})", name));
    add("M", fmt::format(R"("name":"thread_sort_index","args":{{"sort_index":{}}})", track_));
    for (const auto& [start, end, layer, idle_cycles] : track) {
      add("X", fmt::format(R"({},"ts":{:.3f},"dur":{:.3f},)"
                           R"("args":{{"layer":{},"start_cycle":{},"cycles":{}}})",
                           labels_.at(layer), time_us(start), time_us(end) - time_us(start), layer,
                           start, end - start));
    }
  }

  std::string finish() && { return std::move(text_) + "\n]}\n"; }

 private:
  /// Viewers keep whole nanoseconds. Rounding both ends alike keeps neighbours from overlapping.
  double time_us(int64_t cycle) const {
    return std::round(static_cast<double>(cycle) * 1000 / clock_mhz_) / 1000;
  }

  void add(std::string_view phase, std::string_view members) {
    text_ += fmt::format(",\n{{\"ph\":\"{}\",\"pid\":1,\"tid\":{},{}}}", phase, track_, members);
  }

  double clock_mhz_;
  std::vector<std::string> labels_;
  int64_t track_ = 1;  ///< Number 1 would be the process's main thread, so it stays unused.
  std::string text_;
};

}  // namespace

std::string perfetto_trace(const runner::Result& result, std::span<const runner::Activity> cores) {
  EventWriter writer(result);
  for (std::size_t core = 0; core < cores.size(); ++core) {
    const std::string prefix = cores.size() == 1 ? "" : fmt::format("core {} ", core);
    for (const runner::Track unit : all_of<runner::Track>()) {
      const std::vector<Lane> tracks = without_overlaps(cores[core][unit]);
      for (std::size_t i = 0; i < tracks.size(); ++i) {
        const std::string suffix = i == 0 ? "" : fmt::format(" ({})", i + 1);
        writer.add_track(fmt::format("{}{}{}", prefix, name_of(unit), suffix), tracks[i]);
      }
    }
  }
  return std::move(writer).finish();
}

}  // namespace stridesim::report
