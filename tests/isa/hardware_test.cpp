#include <fmt/format.h>

#include "base/shipped.hpp"
#include "isa/hardware_file.hpp"
#include "isa/hardware_keys.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/generated_docs.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::isa {
namespace {

using test::Refuses;

auto setting(const std::string& text) {
  return [text] {
    Hardware hardware;
    apply_setting(hardware, text);
    return hardware;
  };
}

auto file(const std::string& text) {
  return [text] { return load_hardware(test::Scratch().write("npu.yaml", text)); };
}

TEST(HardwareKeys, EveryDefaultIsInRangeAndReadsBack) {
  Hardware hardware;
  for (const HardwareKey& key : hardware_keys()) {
    set_key(hardware, key.name, to_text(key.get(hardware)));
  }
  EXPECT_EQ(hardware, Hardware{});
}

TEST(HardwareKeys, ReadsEachKindOfValue) {
  EXPECT_EQ(setting(" conv.rows = 8")().conv_rows, 8);
  EXPECT_EQ(setting("sram.bytes=2 MiB")().sram_bytes, 2'097'152);
  EXPECT_EQ(setting("memory.bytes_per_cycle=0.5")().memory_bytes_per_cycle, 0.5);
  EXPECT_EQ(setting("conv.large_stride=Skip")().conv_large_stride, LargeStride::skip);
  EXPECT_TRUE(setting("conv.wait_for_input=True")().conv_wait_for_input);
  EXPECT_EQ(setting("conv.types=[int8, fp32]")().conv_types,
            (ElementTypes{ElementType::int8, ElementType::fp32}));
}

TEST(HardwareKeys, RefusalsNameTheKeyAndTheRemedy) {
  EXPECT_THAT(setting("conv.rowz=8"), Refuses("conv.rowz", "did you mean 'conv.rows'"));
  EXPECT_THAT(setting("conv.rows=0"), Refuses("conv.rows", "1 to 4096"));
  EXPECT_THAT(setting("conv.rows"), Refuses("KEY=VALUE"));
  EXPECT_THAT(setting("clock.mhz=nan"), Refuses("clock.mhz"));
  EXPECT_THAT(setting("dma.burst_bytes=48"), Refuses("powers of two"));
  EXPECT_THAT(setting("sram.bytes=1MB"), Refuses("MiB"));
  EXPECT_THAT(setting("sram.bytes=9000000000000GiB"), Refuses("out of range"));
  EXPECT_THAT(setting("conv.types=fp64"), Refuses("fp16, fp32, int8"));
}

TEST(HardwareFile, ShippedDescriptionsLoad) {
  EXPECT_EQ(load_hardware("default"), Hardware{});
  for (const std::string_view name : shipped_names("configs/hardware")) {
    EXPECT_NO_THROW(load_hardware(std::string(name))) << name;
  }
}

TEST(HardwareFile, ExtendsAFileBesideIt) {
  const test::Scratch scratch;
  scratch.write("a/base.yaml", "extends: default\nconv: {rows: 4, cols: 5, types: [int8]}\n");
  const Hardware hardware =
      load_hardware(scratch.write("a/top.yaml", "conv.rows: 6\nextends: base.yaml\n"));
  EXPECT_EQ(hardware,
            (Hardware{.conv_rows = 6, .conv_cols = 5, .conv_types = {ElementType::int8}}));
}

TEST(HardwareFile, ReadsWindowsText) {
  EXPECT_EQ(file("\xEF\xBB\xBF"
                 "conv:\r\n  rows: 4\r\n\r\n")(),
            Hardware{.conv_rows = 4});
}

TEST(HardwareFile, ReadsLinesThatEndInCarriageReturns) {
  EXPECT_EQ(file("# Ours\rconv:\r  rows: 4\r")(), Hardware{.conv_rows = 4});
}

TEST(HardwareFile, RefusalsNameTheFileAndLine) {
  EXPECT_THAT(file("conv:\n  colz: 4\n"), Refuses("npu.yaml: line 2", "'conv.cols'"));
  EXPECT_THAT(file("extend: default\n"), Refuses("line 1", "'extends'"));
  EXPECT_THAT(file("conv: {rows: 4}\nconv.rows: 8\n"), Refuses("line 2", "twice"));
  EXPECT_THAT(file("conv.rows:\n"), Refuses("conv.rows", "needs a value"));
  EXPECT_THAT(file("extends: ./npu.yaml\n"), Refuses("npu.yaml", "cycle"));
  EXPECT_THAT(file("extends: defualt\n"), Refuses("defualt", "default"));
  EXPECT_THAT(file(""), Refuses("npu.yaml", "expected hardware keys"));
}

TEST(HardwareDocs, TheKeyTableIsCurrent) {
  std::string table =
      "| Key | Default | Unit | Range | Meaning |\n| --- | --- | --- | --- | --- |\n";
  for (const HardwareKey& key : hardware_keys()) {
    table += fmt::format("| `{}` | {} | {} | {} | {} |\n", key.name, to_text(key.get({})), key.unit,
                         key.range, key.description);
  }
  test::expect_generated_section("docs/hardware.md", "keys", table);
}

}  // namespace
}  // namespace stridesim::isa
