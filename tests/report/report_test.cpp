#include <filesystem>
#include <random>
#include <set>

#include "base/text.hpp"
#include "report/csv.hpp"
#include "report/folder.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "report/terminal.hpp"
#include "runner/figures.hpp"
#include "studies/noise.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::report {
namespace {

using std::filesystem::exists;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// A strided layer that takes `cycles` and reads twice as many bytes, between two of 500 cycles.
runner::Result result_of(const std::string& lowering, int64_t cycles,
                         const std::string& name = "down") {
  const runner::Counters plain{.cycles = 500, .dram_write_bytes = 50};
  return {
      .workload = "net",
      .lowering = lowering,
      .precision = "fp16",
      .total = {.cycles = cycles + 1000, .dram_read_bytes = 2 * cycles, .dram_write_bytes = 100},
      .layers = {{{"first", "Conv"}, plain},
                 {{name, "Conv", 0, lowering}, {.cycles = cycles, .dram_read_bytes = 2 * cycles}},
                 {{"last", "Gemm"}, plain}}};
}

studies::Comparison example(const std::string& name = "down") {
  return {.variants = {{"reference", result_of("none", 1000, name)},
                       {"reference-skip", result_of("none", 500, name)},
                       {"slice", result_of("slice", 1500, name)},
                       {"auto", result_of("fused", 600, name)}},
          .values = studies::ValueCheck{.error = 0.001, .tolerance = 0.01}};
}

/// The words, one space apart.
std::string words_of(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::unique(text.begin(), text.end(), both_spaces), text.end());
  return text;
}

std::string details(const auto& subject) { return terminal_text(subject, Length::details); }

TEST(Layout, TablesAlignByCharactersNotBytes) {
  Table table(1);
  table.add({"a heading that is long"});
  table.add({"éé", "1"});
  table.add({"abc", grouped(1'234'567)});
  EXPECT_EQ(table.text(), "a heading that is long\néé           1\nabc  1,234,567\n");
  EXPECT_EQ(fitted("abcdéf", 4), "…déf");
}

TEST(Layout, ShortenedNamesStayDistinct) {
  Table table(1);
  for (const char* name :
       {"/encoder/layer.1/attention/output/MatMul", "/encoder/layer.2/attention/output/MatMul",
        "/encoder/pooler/dense/Gemm", "short"})
    table.add({name, "x"});
  table.fit_names(20);
  EXPECT_EQ(words_of(table.text()),
            "…layer.1…tput/MatMul x …layer.2…tput/MatMul x …r/pooler/dense/Gemm x short x ");
  table.keep_first(1);
  EXPECT_EQ(words_of(table.text()), "…layer.1…tput/MatMul x ");
}

TEST(Layout, NoTwoNamesAreShortenedAlike) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::set<std::string> names;
    while (names.size() < 12) {
      std::string name;
      for (auto length = random() % 9; length > 0; --length) name += "a1/."[random() % 4];
      names.insert(name + "/end");
    }
    Table table(1);
    for (const std::string& name : names) table.add({name, "x"});
    table.fit_names(5);
    const std::string text = table.text();
    const auto lines = split(text, '\n');
    EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), lines.size()) << text;
  }
}

TEST(Layout, BytesHaveUnits) {
  EXPECT_EQ(traffic_text(999), "999 bytes");
  EXPECT_EQ(traffic_text(999'600), "1 MB");
  EXPECT_EQ(traffic_text(24'425'472), "24.4 MB");
  EXPECT_EQ(capacity_text(512 << 10), "512 KiB");
}

TEST(Terminal, TheBriefTextHasTheVerdictOneTableAndTheRewrittenLayers) {
  EXPECT_THAT(words_of(terminal_text(example(), Length::brief)),
              testing::AllOf(StartsWith("With the auto lowering"), HasSubstr("1,600 +6.67%"),
                             HasSubstr("auto down 1,000 500 600 --details"),
                             Not(HasSubstr("Other layers"))));
}

TEST(Terminal, SetsEachVariantAgainstBothReferences) {
  const std::string text = words_of(details(example()));
  EXPECT_THAT(text, HasSubstr("down reference 1,000 = +100.00% 2 kB = +100.00%"));
  EXPECT_THAT(text, HasSubstr("auto (fused) 600 -40.00% +20.00% 1.2 kB -40.00% +20.00%"));
  EXPECT_THAT(text, HasSubstr("Other layers reference 1,000 = = 100 bytes = ="));
  // 2,500 cycles against 2,000 and 1,500; 3,100 bytes against 2,100 and 1,100.
  EXPECT_THAT(text, HasSubstr("slice 2,500 +25.00% +66.67% 3.1 kB +47.62% +181.82%"));
  EXPECT_THAT(text, HasSubstr("Cycles reference reference-skip traffic reference reference-skip"));
}

TEST(Terminal, OpensWithTheVerdict) {
  const std::string text = words_of(details(example()));
  EXPECT_THAT(
      text,
      StartsWith("With the auto lowering, net computes the same values and takes "
                 "6.67% more cycles than the original on the best engine with native "
                 "strides (reference-skip). Against an engine that does not skip pixels "
                 "(reference), it takes 20.00% fewer cycles, "
                 "because that engine fetches the skipped pixels from memory. The values match"));
  EXPECT_THAT(text, HasSubstr("that ran, auto is the fastest."));
  EXPECT_THAT(text, HasSubstr("Whole network 400 cycles fewer (20.00% of the 2,000 that reference "
                              "takes) Rewritten layers 400 cycles fewer (40.00% of the 1,000 that "
                              "reference takes) auto against reference-skip"));
}

TEST(Terminal, OpensAgainstTheDenseReferenceIfThatIsTheFaster) {
  studies::Comparison comparison = example();
  comparison.variants[0].result = result_of("none", 250);
  EXPECT_THAT(words_of(details(comparison)),
              HasSubstr("28.00% more cycles than the original on the best engine with native "
                        "strides (reference)."));
}

TEST(Terminal, CallsNoiseNoDifferenceAndKeepsTheCycles) {
  const studies::Comparison comparison{.variants = {{"reference", result_of("none", 99'000)},
                                                    {"reference-skip", result_of("none", 99'000)},
                                                    {"slice", result_of("slice", 98'980)},
                                                    {"fused", result_of("fused", 98'990)}}};
  const std::string text = words_of(details(comparison));
  EXPECT_THAT(text, StartsWith("With the fused lowering, net shows no difference in cycles from"));
  EXPECT_THAT(text, HasSubstr("The values were not compared"));
  EXPECT_THAT(text, HasSubstr("fused and slice tie for fastest; fused is recommended"));
  EXPECT_THAT(text, HasSubstr("too): Rewritten layers 10 cycles fewer"));
  EXPECT_THAT(text, Not(HasSubstr("no difference in energy")));
  EXPECT_THAT(text, HasSubstr("fused 99,990 no diff. no diff."));
  EXPECT_THAT(text, HasSubstr(grouped(studies::noise_cycles(100'000)) + " cycles for reference"));
  EXPECT_THAT(json_text(comparison), HasSubstr(R"("best_lowering": "fused")"));
}

TEST(Terminal, RanksNothingIfNothingWasRewritten) {
  studies::Comparison comparison = example();
  for (studies::Variant& variant : comparison.variants) variant.result = result_of("", 1000);
  const std::string text = details(comparison);
  EXPECT_THAT(text, StartsWith("No Conv in net has stride > kernel, so nothing was rewritten."));
  EXPECT_THAT(text, Not(testing::ContainsRegex("fastest|In silicon|Other layers")));
}

TEST(Terminal, SaysWhenALoneAutoKeepsNativeStrides) {
  studies::Comparison comparison = example();
  comparison.variants.pop_back();
  comparison.variants.back() = {"auto", result_of("none", 500)};
  EXPECT_THAT(words_of(details(comparison)),
              HasSubstr("auto is the only lowering (way to rewrite) that ran. It leaves 1 layer to "
                        "the engine's native strides."));
}

TEST(Terminal, ListsOnlyTheSlowestOfManyRewrittenLayers) {
  studies::Comparison comparison = example();
  for (auto& [name, result, needs] : comparison.variants) {
    for (int64_t i = 1; i <= 20; ++i) {
      result.layers.push_back({{"conv" + grouped(i), "Conv", 0, result.lowering}, {.cycles = i}});
      result.total.cycles += i;
    }
  }
  EXPECT_THAT(details(comparison),
              testing::AllOf(HasSubstr("The 5 of the 21 rewritten layers"), HasSubstr("\ndown\n"),
                             HasSubstr("\nconv17\n"), Not(HasSubstr("\nconv16\n"))));
}

TEST(Terminal, SaysWhatDroppingTheStrideLogicSavesAndCosts) {
  studies::Comparison comparison = example();
  const std::array areas_mm2{4.0, 5.0, 4.5, 4.5};
  for (std::size_t i = 0; i < areas_mm2.size(); ++i) {
    isa::Hardware& hardware = comparison.variants[i].result.hardware;
    hardware = {.slice_enabled = false,
                .energy_dram_pj_per_bit = 8,
                .energy_register_pj = 0,
                .energy_leakage_mw_per_mm2 = 0,
                .area_base_mm2 = 0};
    hardware.area_base_mm2 = areas_mm2.at(i) - isa::estimate_area_mm2(hardware);
  }
  // auto takes 1,600 cycles and 1,300 bytes, against 2,000 and 2,100, and 1,500 and 1,100.
  EXPECT_THAT(
      words_of(details(comparison)),
      HasSubstr(
          "In silicon, auto needs neither native strides nor a slice unit. Against reference, "
          "it has 12.50% more area (0.5000 mm²) and 38.10% less energy. Against "
          "reference-skip, it has 10.00% less area (0.5000 mm²) and 18.18% more energy."));
}

TEST(Terminal, GivesATinyDifferenceInAreaWithoutMakingMuchOfIt) {
  studies::Comparison comparison = example();
  for (auto& [name, result, needs] : comparison.variants) {
    result.hardware.area_base_mm2 = 0;
    result.hardware.area_base_mm2 =
        (name == "reference-skip" ? 20.002 : 20) - isa::estimate_area_mm2(result.hardware);
  }
  EXPECT_THAT(words_of(details(comparison)),
              testing::AllOf(Not(HasSubstr("it has the same area")),
                             HasSubstr("nearly the same area (2,000 µm² less, or 0.010%)"),
                             HasSubstr("20.0000 -0.010%")));
}

TEST(Terminal, SaysWhatIsNeededFromTheRunWithoutIt) {
  const auto text_for = [](std::optional<int64_t> without, bool is_priced) {
    studies::Comparison comparison = example();
    comparison.variants.back().needs.slice_unit = studies::Removal{1600, without};
    comparison.variants.back().result.hardware.slice_enabled = is_priced;
    return words_of(details(comparison) + json_text(comparison));
  };
  const std::string needs = "needs a slice unit in place of native strides. ";
  const std::string spares = "needs neither native strides nor a slice unit. ";
  const std::string run = "A run without the slice unit takes ";
  EXPECT_THAT(text_for(1600, false), testing::AllOf(HasSubstr(spares), Not(HasSubstr(run))));
  // The noise is 8 cycles.
  EXPECT_THAT(text_for(1608, false), HasSubstr(spares + run + "1,608 cycles, against 1,600"));
  EXPECT_THAT(text_for(1609, true), HasSubstr(needs + run + "1,609 cycles, against 1,600"));
  EXPECT_THAT(text_for(1609, true),
              HasSubstr(R"("needed": true, "cycles_as_described": 1600, "cycles_without": 1609)"));
  EXPECT_THAT(text_for(1000, true),
              testing::AllOf(HasSubstr(spares), HasSubstr("still include the slice unit")));
  EXPECT_THAT(text_for({}, true), HasSubstr(needs + "It cannot run without the slice unit."));
}

TEST(Terminal, SaysWhyTheRewriteWinsOrIsFree) {
  studies::Comparison comparison = example();
  runner::Result& dense = comparison.variants[0].result;
  dense.hardware.conv_input = isa::InputKind::lines;
  const auto text = [&] { return words_of(details(comparison)); };
  EXPECT_THAT(text(), HasSubstr("fetches the skipped pixels from memory"));
  dense.total.compute_cycles = 400;  // All that auto gains.
  EXPECT_THAT(text(), HasSubstr("20.00% fewer cycles, because that engine spends time streaming"));
  dense.layers[1].counters.cycles = 700;  // Only 100 of the 400 are in the rewritten layer.
  EXPECT_THAT(text(), HasSubstr("20.00% fewer cycles, mostly in other layers"));

  runner::Result& best = comparison.variants.back().result;
  dense = best = result_of("fused", 500);
  EXPECT_THAT(text(), HasSubstr("The rewrite is free because"));
  best.total.fp16_macs = 1;
  EXPECT_THAT(text(), HasSubstr("The rewrite adds arithmetic, but"));
  best.total.cycles += 100;
  EXPECT_THAT(text(), Not(HasSubstr("he rewrite ")));
}

TEST(Terminal, SaysWhenTheOtherLayersMakeTheDifference) {
  studies::Comparison comparison = example();
  // Against reference-skip, the rewritten layer of auto loses 100 cycles and the last gains 300.
  runner::Result& result = comparison.variants.back().result;
  auto& [layer, counters] = result.layers.back();
  counters.cycles -= 300;
  result.total.cycles -= 300;
  EXPECT_THAT(
      words_of(details(comparison)),
      HasSubstr("Other layers 300 cycles fewer (30.00% of the 1,000 that reference-skip takes)"));
}

TEST(Terminal, NamesMismatchesAndRefusals) {
  studies::Comparison comparison = example();
  comparison.values->mismatches = {{"slice", "reference", "y", {{0, 3}, 1.5, 2}}};
  comparison.refusals = {{"fused", "no pad unit"}};
  EXPECT_THAT(
      details(comparison),
      testing::AllOf(StartsWith("THE VALUES DO NOT MATCH"), Not(HasSubstr("values match")),
                     HasSubstr("fused cannot run: no pad unit"),
                     HasSubstr("slice: output 'y' at [0, 3] is 1.5, but the reference gives 2.")));
  EXPECT_THAT(json_text(comparison), HasSubstr(R"("outputs_match": false)"));
}

TEST(Terminal, GivesTheTimeAtTheClock) {
  runner::Result result = result_of("slice", 1000);
  result.hardware.clock_mhz = 500;
  EXPECT_THAT(details(result), StartsWith("net takes 2,000 cycles: 0.004 ms at 500 MHz"));
}

TEST(Terminal, NamesNoPrecisionForAProgramThatStatesNone) {
  runner::Result result = result_of("slice", 1000);
  result.precision.clear();
  EXPECT_THAT(details(result), HasSubstr("net on a 32×32 array"));
}

TEST(Terminal, OddNamesStayTextAndFitThePage) {
  const studies::Comparison comparison = example(std::string(300, 'n') + "\x1b[2J\n");
  const std::string text = details(comparison) + details(comparison.reference().result);
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  for (const std::string_view line : split(text, '\n')) EXPECT_EQ(fitted(line, kPageWidth), line);
}

TEST(Csv, HasUnitsAndKeepsNamesAsText) {
  studies::Comparison comparison = example("=1+\"a\",b");
  comparison.variants.back().result.hardware.energy_dram_pj_per_bit = 8;
  const std::string csv = layers_csv(comparison);
  EXPECT_THAT(csv, StartsWith("variant,layer,op,lowering,cycles,compute_cycles,macs,useful_macs,"
                              "dram_read_bytes,dram_write_bytes,roofline_cycles,"));
  EXPECT_THAT(csv,
              HasSubstr(",cause_other_cores_cycles,bottleneck,peak_macs_per_cycle,utilization,"));
  // The DRAM's part is 1,200 bytes at 8 pJ a bit.
  EXPECT_THAT(csv, HasSubstr(",0.0,0.0,0.0,0.0,76800.0,0.0,0.0,0.0,0.0,"));
  EXPECT_THAT(csv, HasSubstr(",estimated_clock_energy_pj,estimated_leakage_energy_pj\n"));
  EXPECT_THAT(csv, HasSubstr(R"("auto","'=1+""a"",b","Conv","fused",600,0,0,0,1200,0,0,)"));
  EXPECT_EQ(csv_text("1-2"), R"("'1-2")");
}

TEST(Json, ReplacesBytesThatAreNotUtf8) {
  EXPECT_THAT(json_text(example("a\xff")), HasSubstr("\"a\uFFFD\""));
}

TEST(OutputFolder, RemovesTheOutputsThatAnEarlierResultListsAndNothingElse) {
  const test::Scratch scratch;
  const std::vector<std::string> others{scratch.write("out/outputs/2.npy", "mine"),
                                        scratch.write("out/outputs/mine.npy", "mine"),
                                        scratch.write("out/mine", "mine")};
  scratch.write("out/result.json", R"({"output_files": ["mine", "outputs/mine.npy", 2]})");
  const OutputFolder folder(scratch.path("out"));
  runner::Result result = result_of("slice", 1);
  result.outputs.assign(2, Tensor::from_reals(ElementType::fp32, {1}, {7}));
  folder.write(result);
  EXPECT_TRUE(exists(scratch.path("out/outputs/1.npy")));

  result.outputs.pop_back();
  const std::string json = folder.write(result);
  EXPECT_FALSE(exists(scratch.path("out/outputs/1.npy")));
  EXPECT_TRUE(exists(scratch.path("out/outputs/0.npy")));
  EXPECT_EQ(read_file(scratch.path("out/result.json"), kLargest), json);
  EXPECT_EQ(read_file(scratch.path("out/layers.csv"), kLargest), layers_csv(result));

  folder.write(example());
  EXPECT_FALSE(exists(scratch.path("out/outputs/0.npy")));
  for (const std::string& path : others) EXPECT_TRUE(exists(path)) << path;
}

TEST(OutputFolder, IsRefusedAtOnceIfItCannotBeMade) {
  const test::Scratch scratch;
  const std::string file = scratch.write("taken", "");
  EXPECT_THAT([&] { return OutputFolder(file); }, test::Refuses("taken", "cannot make"));
}

}  // namespace
}  // namespace stridesim::report
