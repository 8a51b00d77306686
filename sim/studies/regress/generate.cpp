#include "studies/regress/generate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "studies/regress/dice.hpp"

namespace stridesim::studies::regress {
namespace {

using graph::AutoPad;

constexpr int64_t kUsualWorkLimit = 12'000;

enum class Extreme { none, kernel, stride, dilation, pad, width };

Window random_window(Dice& dice, bool pads) {
  Window window;
  const int64_t kernel = window.kernel = dice.pick({1, 1, 2, 2, 3, 3, 4, 5, 7});
  const int64_t far = kernel + dice.between(2, 9);
  window.stride = std::max<int64_t>(
      1, dice.pick({1, kernel - 1, kernel, kernel + 1, kernel + 1, 2 * kernel, far}));
  if (dice.one_in(4)) window.dilation = dice.between(2, 5);
  if (!pads) return window;
  window.pad_before = dice.pick({0, 1, kernel / 2, kernel - 1, window.extent(), far});
  window.pad_after = dice.pick({0, 1, window.pad_before, kernel - 1, window.extent(), far});
  return window;
}

Layer random_conv(Dice& dice, int64_t axes) {
  Layer layer;
  if (dice.one_in(4)) {
    layer.auto_pad = dice.pick<AutoPad>({AutoPad::valid, AutoPad::same_upper, AutoPad::same_lower});
  }
  const bool pads = layer.auto_pad == AutoPad::notset && !dice.one_in(3);
  for (int64_t axis = 0; axis < axes; ++axis) layer.windows.push_back(random_window(dice, pads));
  layer.filters_per_group = dice.pick({1, 1, 2, 3, 4, 5, 8, 17, 33});
  layer.bias = dice.one_in(2);
  return layer;
}

Layer random_pool(Dice& dice, int64_t axes) {
  Layer layer{.op = dice.pick<Op>({Op::max_pool, Op::average_pool})};
  for (int64_t axis = 0; axis < axes; ++axis) {
    Window& window = layer.windows.emplace_back(random_window(dice, /*pads=*/false));
    if (window.dilation > 1) continue;
    window.pad_before = dice.between(0, window.kernel - 1);
    window.pad_after = dice.between(0, window.kernel - 1);
  }
  return layer;
}

void stretch(Dice& dice, Layer& layer, Extreme extreme) {
  Window& window = layer.windows[dice.between(0, std::ssize(layer.windows) - 1)];
  if (extreme == Extreme::kernel) window.kernel = kLargestKernel;
  if (extreme == Extreme::stride) window.stride = kLargestStride;
  if (extreme == Extreme::dilation) window.dilation = kLargestDilation;
  if (extreme == Extreme::pad) {
    layer.auto_pad = AutoPad::notset;
    (dice.one_in(2) ? window.pad_before : window.pad_after) = kLargestPad;
  }
}

/// An input that the last window ends on, just short of, or nearly a stride short of.
Shape random_input(Dice& dice, const Layer& layer) {
  Shape shape{dice.pick({1, 1, 1, 2, 3})};
  shape.push_back(layer.groups * dice.pick({1, 1, 2, 3, 4, 7, 16, 33}));
  for (const Window& window : layer.windows) {
    const int64_t outputs = dice.pick({1, 2, 2, 3, 4, 5, 9, 16});
    const int64_t unused = dice.pick({0, 0, 1, window.stride - 1});
    shape.push_back(std::max<int64_t>(1, window.span(outputs) + unused - window.padded(0)));
  }
  return shape;
}

Layer random_transposed_conv(Dice& dice, int64_t axes) {
  Layer layer{.op = Op::conv_transpose,
              .filters_per_group = dice.pick({1, 2, 3, 8}),
              .bias = dice.one_in(2)};
  for (int64_t axis = 0; axis < axes; ++axis)
    layer.windows.push_back(random_window(dice, /*pads=*/dice.one_in(2)));
  return layer;
}

/// Adds up to `most` layers, and what may follow a layer.
void make_chain(Dice& dice, Case& test, int64_t most) {
  const int64_t axes = std::ssize(test.input) - 2;
  for (int64_t more = dice.between(most - 2, most); more > 0; --more) {
    const int64_t kind = dice.between(1, 6);
    test.layers.push_back(kind <= 2   ? random_pool(dice, axes)
                          : kind == 3 ? random_transposed_conv(dice, axes)
                                      : random_conv(dice, axes));
  }
  if (dice.one_in(4)) std::swap(test.layers.front(), test.layers.back());
  for (Layer& layer : test.layers) {
    layer.batch_norm = dice.one_in(3);
    layer.activation = dice.pick<Activation>(
        {Activation::none, Activation::relu, Activation::relu6, Activation::silu});
    if (dice.one_in(2)) continue;
    layer.branch = dice.pick<Branch>(
        {Branch::residual, Branch::twin, Branch::joined, Branch::second_input, Branch::side});
  }
}

/// The kind of case is drawn once, so that the limit on work does not make the dear kinds rare.
Case random_network(Dice& dice) {
  const int64_t axes = dice.pick({1, 2, 2, 2, 3});
  const auto extreme = dice.one_in(25) ? static_cast<Extreme>(dice.between(1, 5)) : Extreme::none;
  const bool is_chain = extreme == Extreme::none && dice.one_in(3);
  const bool is_tall = is_chain && dice.one_in(2);  // Enough rows for a group's stripes.
  const int64_t groups = dice.one_in(4) ? dice.pick({2, 3, 4, 9}) : 1;
  const int64_t limit = extreme == Extreme::none ? kUsualWorkLimit * (is_tall ? 3 : 1) : kWorkLimit;
  while (true) {
    Layer conv = random_conv(dice, axes);
    conv.groups = groups;
    stretch(dice, conv, extreme);
    Case test{.input = random_input(dice, conv), .layers = {conv}};
    if (extreme == Extreme::width) test.input.back() = kLargestWidth;
    if (is_tall) test.input[2] += conv.windows[0].stride * dice.between(8, 40);
    if (is_chain) make_chain(dice, test, is_tall ? 3 : 2);
    if (is_valid(test) && work_of(test) <= limit) return test;
  }
}

Int8 random_int8(Dice& dice) {
  Int8 int8;
  int8.signed_tensors = dice.one_in(2);
  int8.signed_weights = !dice.one_in(3);
  int8.offset = dice.pick({0, 1, -7, 40, -128, 127});
  if (dice.one_in(3)) int8.weight_offsets = {dice.between(-60, 60)};
  if (dice.one_in(3)) int8.weight_offsets.push_back(dice.between(-60, 60));
  return int8;
}

template <class Value>
void set(Case& test, std::string_view key, Value value) {
  test.settings.push_back(fmt::format("{}={}", key, value));
}

/// Buffers that cut a network into many tiles; for the smallest, they hold little more than one
/// block of weights. A user's model is far larger, and so gets a larger NPU.
void choose_sizes(Dice& dice, Case& test) {
  const bool is_model = !test.model.empty();
  for (const std::string_view key : {"conv.rows", "conv.cols"}) {
    set(test, key,
        is_model ? dice.pick({8, 16, 24, 32, 64}) : dice.pick({1, 2, 3, 4, 5, 8, 16, 32}));
  }
  const isa::Hardware hardware = hardware_of(test);
  const int64_t work = is_model ? 4'000'000 : work_of(test);
  const int64_t least_bytes = 4 * (hardware.conv_rows + 4) * (hardware.conv_cols + 4);
  if (!dice.one_in(4)) set(test, "sram.bytes", least_bytes + work / dice.pick({1, 2, 4, 8}));
  if (dice.one_in(2)) {
    set(test, "conv.accumulator_bytes", 4 * hardware.conv_cols + work / dice.pick({2, 8, 32}));
  }
}

void choose_features(Dice& dice, Case& test) {
  const auto vary = [&](std::string_view key, std::initializer_list<std::string_view> values) {
    if (dice.one_in(4)) set(test, key, dice.pick<std::string_view>(values));
  };
  vary("slice.enabled", {"false"});
  vary("conv.wait_for_input", {"true"});
  vary("conv.tap_packing", {"none", "all"});
  vary("conv.group_packing", {"false"});
  vary("conv.array", {"weight-stationary", "output-stationary", "input-stationary"});
  vary("memory.channel_block", {"1", "2", "4", "8"});
  vary("dma.weight_channel", {"true"});
  vary("sram.keeps_tensors", {"false"});
  vary("sram.banks", {"1", "3"});
  vary("sram.word_bytes", {"4", "64"});
  vary("vector.lanes", {"1", "7"});
  vary("output.elements_per_cycle", {"0.7", "4"});
  vary("dma.burst_bytes", {"64", "256", "4096"});
  vary("dma.requests_in_flight", {"1", "4"});
  vary("dma.descriptor_rank", {"1", "2", "6"});
  vary("memory.device", {"none", "lpddr4-2400-x64", "hbm2-2000"});
  vary("memory.latency_cycles", {"0", "1", "700"});
  vary("memory.bytes_per_cycle", {"0.5", "256"});
  vary("memory.shared_channel", {"false"});
  vary("dma.merges_runs", {"false"});
  vary("dma.joins_rows", {"false"});
  vary("weights.tiled", {"false"});
  vary("sram.keeps_tiles", {"false"});
  vary("output.blocks_engine", {"true"});
  vary("conv.overlaps_passes", {"true"});
  vary("dma.runs_per_cycle", {"4"});
  vary("dma.splits_at_sram_pages", {"true"});
  vary("dma.fifo_bytes", {"1", "300"});
  vary("slice.bytes_per_cycle", {"0.5", "12"});
  vary("pad.bytes_per_cycle", {"0.5", "12"});
  vary("memory.whole_planes", {"true"});
  vary("conv.tiles_cross_rows", {"true"});
  vary("output.delivery_pixels", {"1", "16"});
  vary("output.credit_cycles", {"30"});
  vary("dma.plane_stall_cycles", {"0.5"});
  vary("conv.int8_rate", {"0.25", "2"});
  vary("conv.fp16_rate", {"0.5", "1.5"});
  vary("conv.depthwise_macs", {"3", "72"});
  vary("conv.sparse_speedup", {"2"});
  vary("weights.sparsity", {"2:4", "1:2"});
  vary("weights.compression", {"1.7", "40"});
  if (dice.one_in(3)) set(test, "system.cores", dice.pick({2, 3, 4, 7}));
  if (dice.one_in(6))
    set(test, "system.cache_bytes", dice.pick({1, 64}) * 16 * hardware_of(test).cache_line_bytes());
  if (dice.one_in(8)) set(test, "memory.background_gb_per_s", "0.1");
  if (!hardware_of(test).holds_weights()) return;
  if (dice.one_in(8)) {
    set(test, "conv.pixel_group", dice.pick({1, 3, 16}));
    set(test, "conv.pixel_group_cycles", dice.pick({0, 5}));
    return;
  }
  if (!dice.one_in(3)) return;
  set(test, "conv.input", "lines");
  set(test, "conv.line_bytes", hardware_of(test).window_bytes() * dice.pick({1, 3, 100}));
  vary("conv.pixels_per_cycle", {"2", "3"});
}

/// `inflate` fills a dilation with taps, which would be too much work for the largest.
void choose_limits(Dice& dice, Case& test) {
  if (!dice.one_in(3)) return;
  const bool has_largest_dilation = std::ranges::any_of(test.layers, [](const Layer& layer) {
    return std::ranges::count(layer.windows, kLargestDilation, &Window::dilation) > 0;
  });
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    if (dice.one_in(3) || (limit.value == &Window::dilation && has_largest_dilation)) continue;
    set(test, limit.key, dice.pick({1, 1, 2, 3}));
  }
}

}  // namespace

Case generate(int64_t seed, int64_t index, const Pins& pins, const std::string& model) {
  Dice dice(seed, index);
  Case test = model.empty() ? random_network(dice) : Case{.model = model};
  test.pins = pins;
  test.input_seed = dice.between(1, 999'999);
  const isa::Hardware hardware = hardware_of(test);
  const bool is_int8_first = !is_float(hardware.conv_types.front());
  if (model.empty() && hardware.multiplies(ElementType::int8) &&
      (dice.one_in(3) || is_int8_first)) {
    test.int8 = random_int8(dice);
  } else if (dice.one_in(2) && hardware.multiplies(ElementType::fp32)) {
    test.precision = Precision::fp32;
  }
  if (!pins.hardware) {
    choose_sizes(dice, test);
    choose_features(dice, test);
    choose_limits(dice, test);
  }
  return test;
}

}  // namespace stridesim::studies::regress
