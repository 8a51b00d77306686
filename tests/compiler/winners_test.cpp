#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/layout.hpp"
#include "studies/compare.hpp"
#include "tests/support/generated_docs.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

struct Contest {
  Shape input;
  std::string conv;
  std::vector<std::string> settings;
  std::string winner;
};

int64_t cycles_of(const studies::Variant& variant) { return variant.result.total.cycles; }

studies::Comparison compared(const Contest& contest) {
  isa::Hardware hardware;
  for (const std::string& setting : contest.settings) isa::apply_setting(hardware, setting);
  return studies::compare(test::network(contest.input, {"op: Conv, " + contest.conv}), {hardware},
                          studies::rewriting_lowerings(), {});
}

std::string row_of(const Contest& contest, const studies::Comparison& comparison) {
  std::string row = fmt::format("| {} | {} | {} |", describe(contest.input), contest.conv,
                                joined(contest.settings, ", "));
  for (const char* name : {"reference", "slice", "fused", "inflate", "subsample"}) {
    const auto variant = std::ranges::find(comparison.variants, name, &studies::Variant::name);
    const bool ran = variant != comparison.variants.end();
    row += fmt::format(" {1}{0}{1} |", ran ? report::grouped(cycles_of(*variant)) : "–",
                       contest.winner == name ? "**" : "");
  }
  return row + "\n";
}

TEST(SlowLowerings, EachWinsWhereTheManualSaysAndAutoFindsIt) {
  const std::vector<Contest> contests{
      {{1, 256, 56, 56}, "filters: 512, kernel: 1, stride: 2", {}, "fused"},
      {{1, 256, 56, 56},
       "filters: 512, kernel: 1, stride: 2",
       {"sram.bytes=32KiB", "slice.bytes_per_cycle=2"},
       "slice"},
      {{1, 3, 224, 224}, "filters: 32, kernel: 3, stride: 4", {"slice.enabled=false"}, "inflate"},
      {{1, 1024, 14, 14},
       "filters: 2048, kernel: 1, stride: 2",
       {"slice.enabled=false"},
       "subsample"}};
  std::string table =
      "| Input | Conv | `--set` | reference | slice | fused | inflate | subsample |\n"
      "| --- | --- | --- | ---: | ---: | ---: | ---: | ---: |\n";
  for (const Contest& contest : contests) {
    const studies::Comparison comparison = compared(contest);
    EXPECT_EQ(std::ranges::min(comparison.lowered(), {}, cycles_of).name, contest.winner);
    EXPECT_EQ(comparison.variants.back().result.layers[0].layer.lowering, contest.winner);
    table += row_of(contest, comparison);
  }
  test::expect_generated_section("docs/transform.md", "winners", table);
}

}  // namespace
}  // namespace stridesim::compiler
