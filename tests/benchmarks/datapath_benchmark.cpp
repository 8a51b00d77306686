#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <ctime>
#include <map>
#include <random>

#include "base/strided.hpp"
#include "models/datapath/simd.hpp"
#include "tests/benchmarks/rivals/eigen_product.hpp"

namespace stridesim::models {
namespace {

using enum ElementType;

struct Layer {
  int64_t side = 1;  // Of the output.
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t channels = 1;
  int64_t filters = 1;
  int64_t groups = 1;
};

// Every distinct shape. The strided 1×1 layers are as the engine sees them, sliced to stride 1.
const std::vector<Layer> kResNet50 = {
    {112, 7, 2, 3, 64},    {56, 1, 1, 64, 64},    {56, 3, 1, 64, 64},    {56, 1, 1, 64, 256},
    {56, 1, 1, 256, 64},   {56, 1, 1, 256, 128},  {28, 3, 2, 128, 128},  {28, 1, 1, 128, 512},
    {28, 1, 1, 256, 512},  {28, 1, 1, 512, 128},  {28, 3, 1, 128, 128},  {28, 1, 1, 512, 256},
    {14, 3, 2, 256, 256},  {14, 1, 1, 256, 1024}, {14, 1, 1, 512, 1024}, {14, 1, 1, 1024, 256},
    {14, 3, 1, 256, 256},  {14, 1, 1, 1024, 512}, {7, 3, 2, 512, 512},   {7, 1, 1, 512, 2048},
    {7, 1, 1, 1024, 2048}, {7, 1, 1, 2048, 512},  {7, 3, 1, 512, 512},   {1, 1, 1, 2048, 1000}};

std::vector<float> random_floats(int64_t count) {
  std::minstd_rand random(count);
  std::uniform_real_distribution<float> values(-8, 8);
  std::vector<float> floats(count);
  for (float& value : floats) value = values(random);
  return floats;
}

std::vector<std::byte> random_elements(ElementType type, int64_t count) {
  const std::vector<float> floats = random_floats(count);
  std::vector<std::byte> bytes(count * bytes_of(type));
  convert(reinterpret_cast<const std::byte*>(floats.data()), fp32, bytes.data(), type, count);
  return bytes;
}

struct ConvJob {
  ConvJob(const Layer& layer, ElementType type) {
    const int64_t extent = (layer.side - 1) * layer.stride + layer.kernel;
    const int64_t pitch = layer.groups * layer.channels * bytes_of(type);
    const int64_t outputs = layer.groups * layer.filters;
    conv = {.input_type = type,
            .weight_type = type,
            .weights = extent * extent * pitch,
            .axes = {{{},
                      {layer.side, layer.kernel, layer.stride, 1, extent * pitch},
                      {layer.side, layer.kernel, layer.stride, 1, pitch}}},
            .groups = layer.groups,
            .channels = layer.channels,
            .filters = layer.filters,
            .block = 32};
    sram = random_elements(type,
                           conv.weights / bytes_of(type) + conv.taps() * conv.channels * outputs);
    sums.resize(conv.pixels() * outputs * bytes_of(accumulator_type(type)));
  }

  void run() { execute(conv, sram, sums); }

  isa::Conv conv;
  std::vector<std::byte> sram;
  std::vector<std::byte> sums;
};

template <class Action>
double cpu_seconds(Action action) {
  const std::clock_t start = std::clock();
  action();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// The two take turns, so that a busy machine slows both alike. Eigen gets its im2col matrix free.
void conv_against_eigen(benchmark::State& state, const Layer& layer) {
  ConvJob job(layer, fp32);
  const int64_t pixels = job.conv.pixels();
  const int64_t depth = job.conv.taps() * layer.channels;
  const std::vector<float> left = random_floats(pixels * depth);
  const std::vector<float> right = random_floats(depth * layer.filters);
  std::vector<float> product(pixels * layer.filters);
  const auto rival = [&] {
    eigen_product(left.data(), right.data(), product.data(), pixels, depth, layer.filters);
  };
  job.run();
  rival();
  double kernel_seconds = 0;
  double eigen_seconds = 0;
  while (state.KeepRunning()) {
    kernel_seconds += cpu_seconds([&] { job.run(); });
    eigen_seconds += cpu_seconds(rival);
  }
  const double gmacs = static_cast<double>(job.conv.macs() * state.iterations()) / 1e9;
  state.counters["kernel_GMAC/s"] = gmacs / kernel_seconds;
  state.counters["eigen_GMAC/s"] = gmacs / eigen_seconds;
  state.counters["speedup"] = eigen_seconds / kernel_seconds;
}

const bool kRegistered = [] {
  for (const Layer& layer : kResNet50) {
    const std::string name =
        fmt::format("conv_against_eigen/{0}x{0}_k{1}_s{2}_{3}to{4}", layer.side, layer.kernel,
                    layer.stride, layer.channels, layer.filters);
    benchmark::RegisterBenchmark(name.c_str(), conv_against_eigen, layer);
  }
  return true;
}();

// Items are multiply-adds.
void conv_tile(benchmark::State& state, const Layer& layer, ElementType type, Simd simd) {
  ConvJob job(layer, type);
  while (state.KeepRunning()) execute(job.conv, job.sram, job.sums, simd);
  state.SetItemsProcessed(state.iterations() * job.conv.macs());
}

// Items are input elements from here on.
constexpr int64_t kRows = 256;
constexpr int64_t kColumns = 64;
constexpr int64_t kElements = kRows * kColumns;

isa::Operand nth_tile(int64_t n, ElementType type) {
  return {n * kElements * bytes_of(type), type, dense_pitches({kRows, kColumns}, bytes_of(type))};
}

void drain_tile(benchmark::State& state, ElementType type, Simd simd) {
  const std::vector<std::byte> sums = random_elements(accumulator_type(type), kElements);
  std::vector<std::byte> sram = random_elements(type, 3 * kElements);
  const isa::Drain drain{.shape = {kRows, kColumns},
                         .accumulators = nth_tile(0, accumulator_type(type)),
                         .output = nth_tile(2, type),
                         .bias = 0,
                         .residual = nth_tile(1, type),
                         .residual_clamp = {.low = 0}};
  while (state.KeepRunning()) execute(drain, sums, sram, simd);
  state.SetItemsProcessed(state.iterations() * kElements);
}

const std::map<std::string, Layer> kTiles = {{"3x3", {14, 3, 1, 128, 64}},
                                             {"1x1", {7, 1, 1, 512, 256}},
                                             {"depthwise", {14, 3, 1, 1, 1, 96}},
                                             {"one_pixel", {1, 1, 1, 512, 256}}};

// Every kernel that this CPU can run. VNNI takes int8 weights, but leaves uint8 to AVX-512.
const bool kTilesRegistered = [] {
  for (const ElementType type : {fp16, fp32, int8, uint8}) {
    for (const Simd simd : supported_simds()) {
      if (simd == Simd::avx512_vnni && type != int8) continue;
      for (const auto& [shape, layer] : kTiles) {
        const auto name = fmt::format("conv_tile/{}_{}/{}", name_of(type), shape, name_of(simd));
        benchmark::RegisterBenchmark(name.c_str(), conv_tile, layer, type, simd);
      }
      if (simd != Simd::avx2 && simd != Simd::portable) continue;
      const auto name = fmt::format("drain_tile/{}/{}", name_of(type), name_of(simd));
      benchmark::RegisterBenchmark(name.c_str(), drain_tile, type, simd);
    }
  }
  return true;
}();

template <class Operation>
void vector_tile(benchmark::State& state, const Operation& operation) {
  std::vector<std::byte> sram = random_elements(fp16, 3 * kElements);
  while (state.KeepRunning()) execute(operation, sram);
  state.SetItemsProcessed(state.iterations() * kElements);
}
BENCHMARK_CAPTURE(vector_tile, add,
                  isa::Map{.function = Function::add,
                           .shape = {kRows, kColumns},
                           .inputs = {nth_tile(0, fp16), nth_tile(1, fp16)},
                           .output = nth_tile(2, fp16)});
BENCHMARK_CAPTURE(vector_tile, transpose,
                  isa::Map{.shape = {kRows, kColumns},
                           .inputs = {{0, fp16, {2, 2 * kRows}}},
                           .output = nth_tile(2, fp16)});
BENCHMARK_CAPTURE(vector_tile, max_across_rows,
                  isa::Reduce{.reduction = Reduction::max,
                              .shape = {kColumns},
                              .window = {kRows},
                              .input = {0, fp16, {2, 2 * kColumns}},
                              .output = {2 * kElements, fp16, {2}}});
BENCHMARK_CAPTURE(vector_tile, sum_along_rows,
                  isa::Reduce{.shape = {kRows},
                              .window = {kColumns},
                              .input = nth_tile(0, fp16),
                              .output = {2 * kElements, fp16, {2}}});

}  // namespace
}  // namespace stridesim::models
