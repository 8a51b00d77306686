#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "isa/hardware/keys.hpp"
#include "runner/replay.hpp"
#include "tests/validation/figures.hpp"

namespace stridesim::validation {
namespace {

using Requests = std::vector<runner::LineRequest>;

Requests expand(const Row& pattern, const std::string& descriptor) {
  Requests requests;
  if (pattern.text(descriptor + "op").empty()) return requests;
  const auto figure = [&](const char* name) { return pattern[descriptor + name]; };
  const bool writes = pattern.text(descriptor + "op") == "W";
  const int64_t line_bytes = pattern["line_bytes"];
  const int64_t inner = figure("inner_count");
  for (int64_t run = 0; run < figure("outer_count") * inner; ++run) {
    const int64_t start = figure("base") + run / inner * figure("outer_stride") +
                          run % inner * figure("inner_stride");
    const int64_t end = start + figure("run_bytes");
    for (int64_t line = start / line_bytes * line_bytes; line < end; line += line_bytes) {
      if (requests.empty() || requests.back().address != line) requests.push_back({writes, line});
    }
  }
  return requests;
}

Requests requests_of(const Row& pattern) {
  Requests a = expand(pattern, "a_");
  Requests b = expand(pattern, "b_");
  if (b.empty()) return a;
  const int64_t chunk = pattern["interleave_chunk"];
  Requests both;
  for (int64_t first = 0; both.size() < a.size() + b.size(); first += chunk) {
    for (const Requests* list : {&a, &b}) {
      for (int64_t i = first; i < std::min(first + chunk, std::ssize(*list)); ++i)
        both.push_back((*list)[i]);
    }
  }
  return both;
}

TEST(SlowDram, CyclesAreCloseToDramsim3s) {
  std::vector<Prediction> predictions;
  for (const Row& pattern : read_table("dram_patterns.csv")) {
    const Requests requests = requests_of(pattern);
    const char* device =
        pattern.text("device") == "ddr4_3200_x64" ? "ddr4-3200" : "lpddr4-2400-x64";
    isa::Hardware hardware{.memory_device = isa::load_dram_device(device)};
    for (const isa::AddressMap map : all_of<isa::AddressMap>()) {
      hardware.memory_address_map = map;
      predictions.push_back(
          {fmt::format("{}, {}, {}", pattern.text("pattern"), device, name_of(map)),
           runner::replay(requests, hardware),
           pattern[map == isa::AddressMap::bankgroup_high ? "cycles" : "cycles_bankgroup_low"]});
    }
  }
  const Errors errors = errors_of(predictions);
  EXPECT_LE(errors.mean, 0.05);
  EXPECT_LE(std::abs(errors.worst.error()), 0.30) << errors.worst.name;
  expect_summary_in_page("dram", "DRAMsim3", predictions);
}

}  // namespace
}  // namespace stridesim::validation
