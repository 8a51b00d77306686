#include "isa/text/program_text.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "isa/verifier/verifier.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::isa {
namespace {

using test::Refuses;

std::string documented_example() {
  const std::string page = read_file("docs/isa.md", 1 << 20);
  const std::size_t start = page.find('\n', page.find("```asm")) + 1;
  return page.substr(start, page.find("```", start) - start);
}

std::string content_of(const Segment& segment) {
  std::string content(segment.bytes, '\0');
  segment.fill(std::as_writable_bytes(std::span(content)));
  return content;
}

TEST(ProgramText, TheDocumentedExampleVerifiesAndNeedsEveryWait) {
  const ProgramFile file = parse_program(documented_example());
  ASSERT_EQ(file.program.instructions.size(), 5);
  EXPECT_NO_THROW(verify(file.program, file.hardware));
  // 1 and 10 in fp16 are 0x3c00 and 0x4900.
  EXPECT_EQ(content_of(file.program.segments[0]), std::string("\x00\x3c\x00\x49", 4));
  for (const int waiting : {2, 3, 4}) {
    Program broken = file.program;
    broken.instructions[waiting].waits = {};
    EXPECT_THAT([&] { verify(broken, file.hardware); }, Refuses("no wait orders"));
  }
}

TEST(ProgramText, EveryFieldRoundTrips) {
  using enum ElementType;
  const Operand operand{8, int8, {3, 0}, Quantization{0.1F, -3}};
  const ConvAxis axis{2, 3, 4, 5, 6};
  ProgramFile file{{"net", "fused", "int8", "energy", 99}, {}};
  Program& program = file.program;
  program.inputs = {{"a \"b\" \\ #\n\x1b é", {1, 2}, fp64, uint8, 3, {4, 5}}};
  program.outputs = {{}};
  program.layers = {{"empty"}, {"conv", "Conv", 7, "slice", {"bn", ""}}};
  for (const Operation& operation : std::vector<Operation>{
           Transfer{Route::discard, fp32, 1, 2, {{6, 2, 3, -4, 1, 2, 7, 8}, {}}, -INFINITY, true},
           Conv{uint8, int8, 1, 2, 3, 4, 5, {axis, {}, axis}, 6, 7, 8, 9, true, 10, 0},
           Drain{{1, 2}, operand, operand, 0, 4, 5, {0, 6}, Operand{}, {-1, 1}},
           Map{Function::affine,
               1.5F,
               2.5F,
               {2},
               {operand, {}},
               operand,
               Grid{ElementType::uint8, {0.5F, 3}},
               {0, 6}},
           Transfer{.indices = Indices{1, int32, 2, 3, 4, 5, 6, 7}},
           Sort{{2}, 5, {3, true, true}, operand, operand},
           Reduce{Reduction::max, {1}, {2}, operand, operand, 49, operand}}) {
    program.instructions.push_back({operation, {{1, 2, 3, 4, 5, 6}}, 1, Role::pad});
  }
  file.hardware.output_elements_per_cycle = 1 / 1.42;
  file.hardware.conv_types = {int8, fp32};
  file.hardware.conv_group_packing = false;

  const ProgramFile read = parse_program(print_program(file));
  EXPECT_EQ(read.hardware, file.hardware);
  EXPECT_EQ(read.program.instructions, program.instructions);
  EXPECT_EQ(read.program.layers, program.layers);
  EXPECT_EQ(read.program.inputs, program.inputs);
  EXPECT_EQ(read.program.outputs, program.outputs);
  EXPECT_THAT(
      print_program(read),
      testing::HasSubstr(
          R"(workload="net" lowering="fused" precision="int8" objective="energy" memory_bytes=99)"));
}

TEST(ProgramText, FloatsKeepTheirBits) {
  std::mt19937 random(1);
  // −0, the least subnormal, and a float that changes if it is read through a double.
  std::vector<std::uint32_t> patterns{0x80000000, 1, 0x15ae43fd};
  std::generate_n(std::back_inserter(patterns), 1000, [&] { return random(); });
  for (const std::uint32_t bits : patterns) {
    const auto value = std::bit_cast<float>(bits);
    if (std::isnan(value)) continue;
    const Instruction read = test::parse_instruction(print_instruction({Map{.alpha = value}}));
    EXPECT_EQ(std::bit_cast<std::uint32_t>(std::get<Map>(read.operation).alpha), bits);
  }
}

TEST(ProgramText, ReadsAFileAsItIsTypedAndLeavesDefaultsOut) {
  const ProgramFile file = parse_program(
      "\xEF\xBB\xBF# note\r\n\r\nStridesim-Program 2\r\n"
      "\tLOAD Target = 0x10, type=FP16 axes = [ ( count=4,size=4 ) ]# note\r\n");
  EXPECT_EQ(print_instruction(file.program.instructions.at(0)), "load target=16 axes=[(count=4)]");
}

TEST(ProgramText, RefusalsNameTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"lod", "'lod' is not one of"},
      {"load sorce=1", "did you mean 'source'"},
      {"load source=1 source=2", "given twice"},
      {"load source=", "has no value"},
      {"load 12", "has no name"},
      {"load axes=[(count=1.5)]", "axes: count: '1.5'"},
      {"load axes=[(count=1)", "']' is missing"},
      {"load axes=" + std::string(100'000, '['), "too deeply"},
      {"layer name=\"a", "closing quote"},
      {"hardware conv.row=3", "conv.rows"},
      {"segment type=int8 values=[128]", "does not fit int8"},
      {"segment bytes=-1", "bytes"},
  };
  for (const auto& [line, words] : cases) {
    const std::string text = "stridesim-program 2\n" + line;
    EXPECT_THAT([&text] { parse_program(text); }, Refuses("line 2", words));
  }
  EXPECT_THAT([] { parse_program(""); }, Refuses("starts with"));
  EXPECT_THAT([] { parse_program("stridesim-program 3"); }, Refuses("version 3"));
}

TEST(ProgramFile, WeightsAreCheckedWhenTheyAreNeeded) {
  const test::Scratch scratch;
  const std::string path = scratch.path("p.asm");
  const ProgramFile file = parse_program(
      "stridesim-program 2\nsegment type=int8 values=[97 98]\nsegment type=int8 values=[99]");
  const auto load = [&] { return parse_program(read_file(path, kLargest), weights_path(path)); };
  const auto second = [&] { return content_of(load().program.segments.at(1)); };

  save_program(path, file, /*with_weights=*/true);
  EXPECT_EQ(second(), "c");
  scratch.write("p.asm.weights", "abd");
  EXPECT_THAT(second, Refuses("p.asm.weights", "another program"));
  scratch.write("p.asm.weights", "abcd");
  EXPECT_THAT(second, Refuses("holds 4 bytes"));
  std::filesystem::remove(path + ".weights");
  EXPECT_NO_THROW(load());
  EXPECT_THAT(second, Refuses("cannot read", "--timing-only"));
  save_program(path, file, /*with_weights=*/false);
  EXPECT_THAT(second, Refuses("no weights"));
}

}  // namespace
}  // namespace stridesim::isa
