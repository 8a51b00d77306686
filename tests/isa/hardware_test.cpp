#include <fmt/core.h>

#include "isa/hardware/keys.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/generated_docs.hpp"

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
