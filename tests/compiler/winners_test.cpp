#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/layout.hpp"
#include "studies/compare.hpp"
#include "tests/support/generated_docs.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

struct Example {
  Shape input;
  std::string conv;
  std::vector<std::string> settings;
  std::string winner;
};

int64_t cycles_of(const studies::Variant& variant) { return variant.result.total.cycles; }

isa::Hardware hardware_set_to(const std::vector<std::string>& settings) {
  isa::Hardware hardware;
  for (const std::string& setting : settings) isa::apply_setting(hardware, setting);
  return hardware;
}

studies::Comparison compared(const Example& example) {
  return studies::compare(test::network(example.input, {"op: Conv, " + example.conv}),
                          {hardware_set_to(example.settings)}, studies::rewriting_lowerings(), {});
}

std::string row_of(const Example& example, const studies::Comparison& comparison) {
  std::string row = fmt::format("| {} | {} | {} |", describe(example.input), example.conv,
                                joined(example.settings, ", "));
  for (const char* name : {"reference", "slice", "fused", "inflate", "subsample"}) {
    const auto variant = std::ranges::find(comparison.variants, name, &studies::Variant::name);
    const bool ran = variant != comparison.variants.end();
    row += fmt::format(" {1}{0}{1} |", ran ? report::grouped(cycles_of(*variant)) : "–",
                       example.winner == name ? "**" : "");
  }
  return row + "\n";
}

TEST(SlowLowerings, EachWinsWhereTheManualSaysAndAutoFindsIt) {
  const std::vector<Example> examples{
      {{1, 256, 56, 56}, "filters: 512, kernel: 1, stride: 2", {}, "fused"},
      {{1, 4, 224, 224},
       "filters: 512, kernel: 3, stride: 8",
       {"slice.enabled=false", "dma.descriptor_rank=1", "sram.bytes=16KiB"},
       "slice"},
      {{1, 3, 224, 224}, "filters: 32, kernel: 3, stride: 4", {"dma.merges_runs=false"}, "inflate"},
      {{1, 128, 28, 28},
       "filters: 64, kernel: 1, stride: 2",
       {"slice.enabled=false", "dma.descriptor_rank=1", "dma.descriptor_cycles=100"},
       "subsample"}};
  std::string table =
      "| Input | Conv | `--set` | reference | slice | fused | inflate | subsample |\n"
      "| --- | --- | --- | ---: | ---: | ---: | ---: | ---: |\n";
  for (const Example& example : examples) {
    const studies::Comparison comparison = compared(example);
    EXPECT_EQ(std::ranges::min(comparison.lowered(), {}, cycles_of).name, example.winner);
    EXPECT_EQ(comparison.variants.back().result.layers[0].layer.lowering, example.winner);
    table += row_of(example, comparison);
  }
  test::expect_generated_section("docs/transform.md", "winners", table);
}

}  // namespace
}  // namespace stridesim::compiler
