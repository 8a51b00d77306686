#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include <thread>

#include "stridesim/memory.hpp"
#include "stridesim/npu.hpp"
#include "stridesim/stridesim.hpp"
#include "tests/support/device.hpp"
#include "tests/support/expect.hpp"

// The installed interface, through the shared library alone.
namespace stridesim {
namespace {

using test::Refuses;
using testing::ElementsAre;

/// One Conv with kernel 2 and stride 3, over 8 pixels.
Network pairs(const LoadOptions& options = {}) { return load("tests/api/pairs.yaml", options); }

Tensor ramp() { return Tensor::from_reals(ElementType::fp32, {1, 1, 8}, {1, 2, 3, 4, 5, 6, 7, 8}); }

Program compiled(const Network& network, const Hardware& hardware = Hardware()) {
  return compile(lower(network, hardware));
}

TEST(Api, EachLoweringGivesTheReferenceValues) {
  const Network network = pairs();
  const std::vector<float> expected = network.evaluate({ramp()}).at(0).floats();
  ASSERT_EQ(expected.size(), 3);
  for (const Lowering lowering : {Lowering::slice, Lowering::fused, Lowering::inflate}) {
    const Program program = compile(lower(network, Hardware(), lowering, Precision::fp32));
    const Result result = simulate(program, {ramp()});
    EXPECT_THAT(result.outputs.at(0).floats(),
                testing::Pointwise(testing::FloatNear(1e-5), expected));
    EXPECT_EQ(result.macs, 3 * 2);
    EXPECT_EQ(nlohmann::json::parse(result.json).at("precision"), "fp32");
  }
}

TEST(Api, AGivenTensorFixesDynamicSizes) {
  const Tensor two = Tensor::random(ElementType::fp32, {2, 1, 8}, -1, 1, /*seed=*/1, "x");
  EXPECT_THAT(pairs({.inputs = {{"x", two}}}).outputs().at(0).shape, ElementsAre(2, 1, 3));
}

TEST(Api, ANetworkAndItsProgramDescribeTheirTensors) {
  const Network network = pairs({.sizes = {{"batch", 4}}});
  const Program program = compiled(network);
  EXPECT_EQ(network.inputs().at(0).name, "x");
  EXPECT_EQ(program.inputs().at(0).name, "x");
  EXPECT_THAT(network.random_inputs().at(0).shape(), ElementsAre(4, 1, 8));
  EXPECT_THAT(network.outputs().at(0).shape, ElementsAre(4, 1, 3));
  EXPECT_THAT(program.outputs().at(0).shape, ElementsAre(4, 1, 3));
  EXPECT_EQ(program.outputs().at(0).type, ElementType::fp32);
}

TEST(Api, TimingAloneGivesTheSameFigures) {
  const Network network = load("strided");
  const Program program = compiled(network);
  const Result timed = simulate_timing(program);
  EXPECT_TRUE(timed.outputs.empty());
  EXPECT_EQ(timed.json, simulate(program, network.random_inputs()).json);
  EXPECT_EQ(nlohmann::json::parse(timed.json).at("cycles"), timed.cycles);

  int64_t cycles = 0;
  for (const LayerCounts& layer : timed.layers) cycles += layer.cycles;
  EXPECT_EQ(cycles, timed.cycles);
  EXPECT_EQ(timed.layers.at(0).name, "both_axes");
}

TEST(Api, AChangedKeyMakesAnotherHardware) {
  const Hardware standard;
  const Hardware small = standard.with("conv.rows", "8");
  EXPECT_EQ(standard.get("conv.rows"), "32");
  EXPECT_EQ(small.get("conv.rows"), "8");
  EXPECT_GT(simulate_timing(compiled(load("strided"), small)).compute_cycles,
            simulate_timing(compiled(load("strided"), standard)).compute_cycles);
  EXPECT_THAT([&] { return standard.with("conv.row", "8"); }, Refuses("conv.rows"));
  EXPECT_FALSE(Hardware("examples/scalesim/array.cfg").warnings().empty());
}

TEST(Api, ARefusalGivesItsGrounds) {
  const auto refuses_on = [](const Grounds& grounds) {
    return testing::Throws<Error>(testing::Property(&Error::grounds, grounds));
  };
  EXPECT_THAT([] { load("missing.onnx"); }, refuses_on({RefusalKind::input}));
  EXPECT_THAT([] { compile(lower(pairs(), Hardware().with("sram.bytes", "4"))); },
              refuses_on(Grounds::hardware("sram.bytes")));
}

TEST(Api, RefusesWhatDoesNotFit) {
  const Network network = pairs();
  const Program program = compiled(network);
  EXPECT_THAT([] { load("missing.onnx"); }, Refuses("missing.onnx"));
  EXPECT_THAT([] { pairs({.sizes = {{"batch", -1}}}); }, Refuses("batch"));
  EXPECT_THAT([&] { lower(network, Hardware(), Lowering::none); }, Refuses("node 'pairs'"));
  EXPECT_THAT([&] { network.evaluate({}); }, Refuses("1 input", "given 0"));
  EXPECT_THAT([&] { simulate(program, {}); }, Refuses("1 input", "given 0"));
  EXPECT_THAT([&] { simulate(program, {ramp().reshaped({8})}); }, Refuses("input 'x'"));
  EXPECT_THAT([&] { program.write_image({ramp()}, {}); }, Refuses("bytes of memory"));
  EXPECT_THAT([&] { program.read_outputs({}); }, Refuses("bytes of memory"));
}

TEST(Api, RefusesATensorOfAnImpossibleShape) {
  EXPECT_THAT([] { return Tensor(ElementType::fp32, {-1, -3}); }, Refuses("negative"));
  EXPECT_THAT([] { return Tensor(ElementType::fp32, {int64_t{1} << 62}); }, Refuses("too large"));
  EXPECT_THAT([] { Tensor::from_reals(ElementType::fp32, {3}, {1, 2}); }, Refuses("2 elements"));
  EXPECT_THAT([] { ramp().reshaped({7}); }, Refuses("8 elements"));
}

TEST(Api, AFloatModelInInt8HasOnlyTiming) {
  const Program program = compile(lower(pairs(), Hardware(), Lowering::fused, Precision::int8));
  EXPECT_FALSE(program.has_values());
  EXPECT_GT(simulate_timing(program).cycles, 0);
  EXPECT_THAT([&] { simulate(program, {ramp()}); }, Refuses("no values"));
}

TEST(Api, RunsAProgramFile) {
  const Program program("tests/api/copy.asm");
  const Tensor input = Tensor::from_reals(ElementType::fp32, {4}, {1, 2, 3, 4});
  EXPECT_THAT(simulate(program, {input}).outputs.at(0).reals(), ElementsAre(1, 2, 3, 4));
}

/// The simulator lets its DMA run ahead of SystemC's time. In another's platform it keeps in step.
class InStep : public testing::TestWithParam<const char*> {};

TEST_P(InStep, AnEmbeddedNpuTakesTheSimulatorsCyclesAndGivesItsValues) {
  const Network network = load("strided");
  const Hardware hardware =
      Hardware(GetParam()).with("dma.weight_channel", "true").with("dma.requests_in_flight", "5");
  const Program program = compile(lower(network, hardware, Lowering::slice, Precision::fp16));
  const std::vector<Tensor> inputs = network.random_inputs();
  const Result expected = simulate(program, inputs);

  Memory memory("memory", hardware, program.memory_bytes());
  test::Device device("device", hardware);
  device.npu.memory.bind(memory.socket);
  program.write_image(inputs, memory.bytes());
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  device.start(program);
  sc_core::sc_start();

  EXPECT_EQ(device.read(Register::cycles), expected.cycles);
  EXPECT_EQ(device.read(Register::dram_read_bytes), expected.dram_read_bytes);
  EXPECT_EQ(program.read_outputs(memory.bytes()).at(0).floats(), expected.outputs.at(0).floats());
}

INSTANTIATE_TEST_SUITE_P(Hardware, InStep, testing::Values("default", "server"));

TEST(Api, SimulateRefusesToJoinTheCallersPlatform) {
  const Program program = compiled(pairs());
  const Memory memory("memory", program.hardware(), program.memory_bytes());
  EXPECT_THAT([&] { simulate(program, {ramp()}); }, Refuses("before making any SystemC object"));
}

TEST(Api, CompilesAndTimesAlikeOnceASystemCObjectExists) {
  const auto timed = [](Objective objective) {
    return simulate_timing(compile(lower(load("strided"), Hardware("edge")), objective)).json;
  };
  const std::string fast = timed(Objective::cycles);
  const std::string frugal = timed(Objective::energy);
  EXPECT_EQ(nlohmann::json::parse(frugal).at("objective"), "energy");
  const Memory memory("memory", Hardware(), 64);
  EXPECT_EQ(timed(Objective::cycles), fast);
  EXPECT_EQ(timed(Objective::energy), frugal);
}

TEST(Api, CompilesAndTimesAlikeInAThread) {
  const auto timed = [] { return simulate_timing(compiled(pairs())).json; };
  const std::string alone = timed();
  std::string in_thread;
  std::thread([&] { in_thread = timed(); }).join();
  EXPECT_EQ(in_thread, alone);
}

TEST(Api, AnNpuRefusesAProgramThatNeedsMoreSram) {
  Npu npu("small", Hardware().with("sram.bytes", "32KiB"));
  EXPECT_EQ(npu.install(compiled(pairs(), Hardware().with("sram.bytes", "16KiB"))), 1);
  EXPECT_THAT([&] { npu.install(compiled(load("strided"))); }, Refuses("small", "sram"));
}

}  // namespace
}  // namespace stridesim
