#include "formats/hardware_file.hpp"

#include "base/shipped.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::formats {
namespace {

using test::Refuses;

auto hardware_file(const std::string& text) {
  return [text] { return load_hardware(test::Scratch().write("npu.yaml", text)); };
}

TEST(HardwareFile, ShippedDescriptionsLoad) {
  EXPECT_EQ(load_hardware("default"), isa::Hardware{});
  for (const std::string_view name : shipped_names("configs/hardware")) {
    EXPECT_NO_THROW(load_hardware(std::string(name))) << name;
  }
}

TEST(HardwareFile, ExtendsAFileBesideIt) {
  const test::Scratch scratch;
  scratch.write("a/base.yaml", "extends: default\nconv: {rows: 4, cols: 5, types: [int8]}\n");
  const isa::Hardware hardware =
      load_hardware(scratch.write("a/top.yaml", "conv.rows: 6\nextends: base.yaml\n"));
  EXPECT_EQ(hardware,
            (isa::Hardware{.conv_rows = 6, .conv_cols = 5, .conv_types = {ElementType::int8}}));
}

TEST(HardwareFile, ReadsWindowsText) {
  EXPECT_EQ(hardware_file("\xEF\xBB\xBF"
                          "conv:\r\n  rows: 4\r\n\r\n")(),
            isa::Hardware{.conv_rows = 4});
}

TEST(HardwareFile, ReadsLinesThatEndInCarriageReturns) {
  EXPECT_EQ(hardware_file("# Ours\rconv:\r  rows: 4\r")(), isa::Hardware{.conv_rows = 4});
}

TEST(HardwareFile, RefusalsNameTheFileAndLine) {
  EXPECT_THAT(hardware_file("conv:\n  colz: 4\n"), Refuses("npu.yaml: line 2", "'conv.cols'"));
  EXPECT_THAT(hardware_file("extend: default\n"), Refuses("line 1", "'extends'"));
  EXPECT_THAT(hardware_file("conv: {rows: 4}\nconv.rows: 8\n"), Refuses("line 2", "twice"));
  EXPECT_THAT(hardware_file("conv.rows:\n"), Refuses("conv.rows", "needs a value"));
  EXPECT_THAT(hardware_file("extends: ./npu.yaml\n"), Refuses("npu.yaml", "cycle"));
  EXPECT_THAT(hardware_file("extends: defualt\n"), Refuses("defualt", "default"));
  EXPECT_THAT(hardware_file(""), Refuses("npu.yaml", "expected hardware keys"));
}

}  // namespace
}  // namespace stridesim::formats
