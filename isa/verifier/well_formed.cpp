#include "isa/verifier/well_formed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "isa/program/transfer.hpp"
#include "isa/verifier/limits.hpp"

namespace stridesim::isa {
namespace {

constexpr int64_t kSumBytes = 4;
constexpr double kCompressionLimit = 1'000'000;

[[noreturn]] void refuse(const char* rule) { throw Error("", rule); }

void require(bool condition, const char* rule) {
  if (!condition) refuse(rule);
}

void check_count(std::string_view field, int64_t value) {
  check_range(field, value, 1, kFieldLimit);
}

void check_offset(std::string_view field, int64_t value) {
  check_range(field, value, 0, kFieldLimit);
}

void check_zero_point(std::string_view field, int64_t value) {
  check_range(field, value, INT32_MIN, INT32_MAX);
}

int64_t reach(int64_t count, int64_t step) {
  const int64_t product = saturating_mul(count, step);
  require(product <= kReachLimit, "a count times its step reaches past every address space");
  return product;
}

void check_shape(std::string_view field, const Shape& shape) {
  check_range("the number of axes", std::ssize(shape), 0, kRankLimit);
  for (const int64_t size : shape) check_count(field, size);
}

void check_layout(int64_t address, const Pitches& pitches, const Shape& shape) {
  check_offset("address", address);
  if (pitches.size() != shape.size()) {
    throw Error("", fmt::format("it has {} pitches for {} axes", pitches.size(), shape.size()));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_offset("a pitch", pitches[axis]);
    reach(shape[axis], pitches[axis]);
  }
}

void check_operand(std::string_view field, const Operand& operand, const Shape& shape) {
  try {
    check_layout(operand.address, operand.pitches, shape);
    if (operand.quantization) check_zero_point("zero_point", operand.quantization->zero_point);
  } catch (const Error& error) {  // Not `within`, which would make a string for each operand.
    throw Error(std::string(field), error);
  }
}

// A pitch of 0 must not let a result be larger than the space that holds it.
void check_fits_sram(int64_t elements, ElementType type, const Hardware& hardware) {
  const int64_t bytes = saturating_mul(elements, bytes_of(type));
  if (bytes <= hardware.sram_bytes) return;
  throw Error(
      "",
      fmt::format("its result takes {} bytes, but sram.bytes is {}", bytes, hardware.sram_bytes),
      Grounds::hardware("sram.bytes"));
}

/// The types of the engine that have no zero points.
bool is_wide_operand(ElementType type) {
  return type <= ElementType::fp32 || type == ElementType::bf16 || type == ElementType::int16;
}

void check_compression(const Transfer& transfer) {
  require(transfer.compression >= 1 && transfer.compression <= kCompressionLimit,
          "compression must be from 1 to 1000000");
  const int64_t bytes = bytes_of(transfer.type);
  require(transfer.route == Route::load && !transfer.indices && transfer.axes.size() == 1 &&
              transfer.axes[0] == TransferAxis::plain(transfer.axes[0].count, bytes, bytes),
          "only a load of one packed axis can be compressed");
}

/// Whether the blocked shape is the shape with its channels padded to whole planes.
bool pads_last_plane(const Port& port) {
  const Shape& blocked = port.blocked_shape;
  if (port.shape.size() < 2 || blocked.size() != port.shape.size() + 1) return false;
  Shape padded = port.shape;
  padded[1] = ceil_div(padded[1], blocked[2]);
  padded.insert(padded.begin() + 2, blocked[2]);
  return padded == blocked;
}

/// Returns a bound on the axis's descriptors: one, and one for each window across an edge.
int64_t check_axis(const TransferAxis& axis, Route route) {
  check_count("count", axis.count);
  check_count("kernel", axis.kernel);
  check_count("stride", axis.stride);
  check_count("dilation", axis.dilation);
  check_offset("size", axis.size);
  check_offset("source_pitch", axis.source_pitch);
  check_offset("target_pitch", axis.target_pitch);
  check_range("first", axis.first, -kFieldLimit, kFieldLimit);
  const int64_t windows = axis.count / axis.kernel;
  require(windows * axis.kernel == axis.count, "count must be a multiple of kernel");

  const int64_t extent = reach(axis.kernel - 1, axis.dilation) + 1;
  const int64_t span = reach(windows - 1, axis.stride) + extent;
  reach(std::abs(axis.first) + span + axis.stride + axis.dilation, axis.source_pitch);
  reach(axis.count, axis.target_pitch);

  const int64_t before = std::max<int64_t>(0, -axis.first);
  const int64_t after = std::max<int64_t>(0, axis.first + span - axis.size);
  if (route == Route::store) {
    require(!axis.slices(), "a store cannot slice; use a move first");
    require(before == 0 && after == 0, "a store cannot pad; use a move first");
  }
  if (extent == 1) return 1;
  const auto crossing = [&](int64_t overhang) {
    return ceil_div(std::min(overhang, extent - 1), axis.stride);
  };
  return std::min(windows, crossing(before) + 1 + crossing(after));
}

void check_indices(const Transfer& transfer, const Indices& indices) {
  require(transfer.route != Route::discard &&
              std::ranges::all_of(transfer.axes, &TransferAxis::is_plain),
          "only a load, a move or a store that neither slices nor pads can take indices");
  require(!is_float(indices.type), "their type must be an integer one");
  check_count("count", indices.count);
  check_range("rows", indices.rows, 1, kPortElementLimit);
  check_offset("first", indices.first);
  check_layout(indices.address, {indices.pitch, transfer.table_pitch(), transfer.turn_pitch()},
               {indices.count, indices.rows, indices.count});
}

Effort check(const Transfer& transfer, const Hardware& hardware) {
  check_offset("source", transfer.source);
  check_offset("target", transfer.target);
  check_range("the number of axes", std::ssize(transfer.axes), 0, kRankLimit);
  if (transfer.indices) within("indices", [&] { check_indices(transfer, *transfer.indices); });
  Effort effort{.work = transfer.turns(), .descriptors = transfer.turns()};
  for (const TransferAxis& axis : transfer.axes) {
    effort.descriptors = saturating_mul(effort.descriptors, check_axis(axis, transfer.route));
    effort.work = saturating_mul(effort.work, axis.count);
  }
  if (transfer.compression != 1) check_compression(transfer);
  require(!transfer.dequantizes || transfer.compression > 1, "to dequantise takes a compression");
  check_range("the number of descriptors", effort.descriptors, 1, kDescriptorLimit);
  check_range("the number of bytes", target_bytes(transfer), 1, kMemoryLimitBytes);
  if (transfer.weight_channel && (transfer.route != Route::load ||
                                  !std::ranges::all_of(transfer.axes, &TransferAxis::is_plain))) {
    throw Error("", "only a load that neither slices nor pads can take the weight channel");
  }
  if (transfer.route == Route::load || transfer.route == Route::move) {
    check_fits_sram(effort.work, transfer.type, hardware);
  }
  // A discard's padding is in no footprint, yet the DMA steps through it.
  if (transfer.route == Route::discard) {
    effort.descriptors += effort.work - source_bytes(transfer) / bytes_of(transfer.type);
  }
  return effort;
}

/// Returns the input positions that the engine holds for the axis.
int64_t check_axis(const ConvAxis& axis) {
  check_count("outputs", axis.outputs);
  check_count("kernel", axis.kernel);
  check_count("stride", axis.stride);
  check_count("dilation", axis.dilation);
  check_offset("pitch", axis.pitch);
  check_range("lead", axis.lead, -kFieldLimit, kFieldLimit);
  reach(reach(axis.outputs, axis.stride) + reach(axis.kernel, axis.dilation), axis.pitch);
  const int64_t span = (axis.outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
  return std::min(span, saturating_mul(axis.outputs, axis.kernel));
}

/// More than a `lines` engine streams in all its passes, counting the pixels between the windows.
int64_t most_streamed_elements(const Conv& conv) {
  int64_t elements = conv.batch * conv.taps() * conv.groups * conv.channels * conv.filters;
  for (const ConvAxis& axis : conv.axes) {
    const int64_t step = std::max(axis.stride + std::abs(axis.lead), axis.kernel);
    elements = saturating_mul(elements, saturating_mul(axis.outputs, step));
  }
  return elements;
}

Effort check(const Conv& conv, const Hardware& hardware) {
  const bool integers = is_8_bit(conv.input_type) && is_8_bit(conv.weight_type);
  require(
      integers || (is_wide_operand(conv.input_type) && conv.weight_type == conv.input_type),
      "input_type and weight_type must both be fp16, bf16, fp32 or int16, or each int8 or uint8");
  require(integers || (conv.input_zero_point == 0 && !conv.weight_zero_points),
          "only int8 and uint8 have zero points");
  check_range("input_zero_point", conv.input_zero_point, INT8_MIN, UINT8_MAX);
  check_offset("input", conv.input);
  check_offset("weights", conv.weights);
  check_offset("weight_zero_points", conv.weight_zero_points.value_or(0));
  check_offset("accumulators", conv.accumulators);
  require(conv.accumulators % kSumBytes == 0, "accumulators must be a multiple of 4");
  check_count("batch", conv.batch);
  check_offset("batch_pitch", conv.batch_pitch);
  reach(conv.batch, conv.batch_pitch);
  check_count("groups", conv.groups);
  check_count("channels", conv.channels);
  check_count("filters", conv.filters);
  check_count("block", conv.block);

  int64_t inputs = saturating_mul(saturating_mul(conv.batch, conv.groups), conv.channels);
  int64_t macs = saturating_mul(inputs, conv.filters);
  for (const ConvAxis& axis : conv.axes) {
    inputs = saturating_mul(inputs, check_axis(axis));
    macs = saturating_mul(macs, saturating_mul(axis.outputs, axis.kernel));
  }
  // Only pitches that repeat pixels can make an input larger than the SRAM.
  check_range("the number of input elements", inputs, 1,
              std::max(hardware.sram_bytes, kRepeatedInputLimit));
  check_sparsity(conv.sparsity);
  check_range("the number of products or elements", macs, 1, kWorkLimit);
  if (hardware.streams_lines())
    check_range("the number of streamed elements", most_streamed_elements(conv), 1, kStreamLimit);
  check_range("pixel_count", conv.pixels(), 1, conv.box_pixels());
  check_range("first_pixel", conv.first_pixel, 0, conv.box_pixels() - conv.pixels());
  return {.work = conv.macs()};
}

void check_channel_last(const std::string& field, const Operand& operand, const Shape& shape) {
  check_operand(field, operand, shape);
  if (shape.back() == 1 || operand.pitches.back() == bytes_of(operand.type)) return;
  throw Error(field, fmt::format("the channel axis must be packed: make the last pitch {}",
                                 bytes_of(operand.type)));
}

void check_fixed_point(const FixedPoint& fixed, std::vector<Operand> operands,
                       const Operand& output) {
  for (const Multiplier& multiplier : {fixed.first, fixed.second, fixed.result})
    check_range("shift", multiplier.shift, Multiplier::kLeastShift, Multiplier::kMostShift);
  check_range("left_shift", fixed.left_shift, 0, Multiplier::kMostShift);
  operands.push_back(output);
  require(std::ranges::none_of(operands, is_float, &Operand::type),
          "fixed_point takes and gives integers only");
}

Effort check(const Drain& drain, const Hardware& hardware) {
  require(!drain.shape.empty(), "shape needs a channel axis");
  check_shape("shape", drain.shape);
  check_channel_last("accumulators", drain.accumulators, drain.shape);
  check_channel_last("output", drain.output, drain.shape);
  if (drain.residual) check_channel_last("residual", *drain.residual, drain.shape);
  check_offset("bias", drain.bias.value_or(0));
  check_offset("scales", drain.scales.value_or(0));
  check_offset("table", drain.table.value_or(0));
  check_zero_point("zero_point", drain.zero_point);

  const ElementType sums = drain.accumulators.type;
  const ElementType result = drain.output.type;
  require(sums == accumulator_type(sums), "accumulators must be fp32 or int32");
  require(is_wide_operand(result) || is_8_bit(result) || result == sums,
          "output must be fp16, bf16, fp32, int8, uint8, int16 or the accumulators' type");
  require(!drain.fixed_point ||
              (!is_float(sums) && !is_float(result) && drain.scales && !drain.residual),
          "fixed_point needs int32 sums, scales and an integer output, and takes no residual");
  require(!drain.table || is_8_bit(result), "only an 8-bit output can take a table");
  require(!drain.residual || drain.residual->type == result,
          "residual must have the output's type");
  check_fits_sram(element_count(drain.shape), result, hardware);
  return {.work = element_count(drain.shape)};
}

void check_fields(const Map& map, const Hardware& /*hardware*/) {
  if (std::ssize(map.inputs) != arity(map.function)) {
    throw Error("", fmt::format("{} takes {} inputs, not {}", name_of(map.function),
                                arity(map.function), map.inputs.size()));
  }
  if (needs_integers(map.function) && !is_on_integers(map)) {
    throw Error("", fmt::format("{} takes and gives integers only", name_of(map.function)));
  }
  require(map.output.quantization || (!map.grid && map.clamp == Clamp{}),
          "a grid or a clamp needs a quantised output");
  if (map.fixed_point) {
    using enum Function;
    constexpr std::array kFunctions{copy, clamp,  leaky_relu, prelu,    hard_swish, exp,
                                    sqrt, divide, add,        subtract, multiply,   affine};
    require(std::ranges::count(kFunctions, map.function) > 0,
            "this function has no fixed_point form");
    require(!map.grid && map.clamp == Clamp{}, "fixed_point takes no grid, and has its own clamp");
    check_fixed_point(*map.fixed_point, map.inputs, map.output);
  }
  if (map.grid) {
    require(!is_float(map.grid->type), "a grid is of integers");
    check_zero_point("zero_point", map.grid->quantization.zero_point);
  }
}

void check_fields(const Reduce& reduce, const Hardware& /*hardware*/) {
  check_shape("window", reduce.window);
  if (reduce.fixed_point) {
    require(reduce.reduction == Reduction::sum && reduce.divisor >= 1 && reduce.divisor <= 0x1p32F,
            "fixed_point needs a sum, and a divisor of at least 1");
    require(bytes_of(reduce.input.type) <= 2 && (!reduce.partial || reduce.partial->is_integer()),
            "fixed_point sums integers of up to 16 bits, and its partial has no quantization");
    check_fixed_point(*reduce.fixed_point, {reduce.input}, reduce.output);
  }
}

void check_fields(const Sort& sort, const Hardware& hardware) {
  check_count("length", sort.length);
  check_range("keep", sort.ranking.keep, 1, sort.length);
  require(!sort.input.quantization && sort.output.is_integer(),
          "the input cannot be quantised, and the output must be of integers");
  check_fits_sram(element_count(sort.input_shape()), sort.input.type, hardware);
}

template <SramOperation T>
Effort check(const T& operation, const Hardware& hardware) {
  check_shape("shape", operation.shape);
  if constexpr (requires { check_fields(operation, hardware); }) check_fields(operation, hardware);
  Effort effort;
  operation.for_each_operand(
      [&](std::string_view field, const Operand& operand, const Shape& shape, Use use) {
        check_operand(field, operand, shape);
        if (use == Use::writes) check_fits_sram(element_count(shape), operand.type, hardware);
        effort.work = std::max(effort.work, element_count(shape));
      });
  return effort;
}

}  // namespace

void refuse_range(std::string_view field, int64_t value, int64_t least, int64_t most) {
  throw Error("", fmt::format("{} is {}; it must be from {} to {}", field, value, least, most));
}

Effort check_well_formed(const Operation& operation, const Hardware& hardware) {
  const Effort effort = std::visit([&](const auto& op) { return check(op, hardware); }, operation);
  check_range("the number of products or elements", effort.work, 1, kWorkLimit);
  return effort;
}

void check_sparsity(const Sparsity& sparsity) {
  check_range("the sparsity's block", sparsity.block, 1, Sparsity::kLongestBlock);
  check_range("the sparsity's kept", sparsity.kept, 1, sparsity.block);
}

void check_well_formed(const Port& port) {
  if (std::ranges::count(port.shape, 0) > 0) {  // An empty tensor's other sizes still have limits.
    Port filled = port;
    std::ranges::replace(filled.shape, 0, 1);
    return check_well_formed(filled);
  }
  check_shape("shape", port.shape);
  check_range("the number of elements", element_count(port.shape), 1, kPortElementLimit);
  check_shape("blocked_shape", port.stored_shape());
  if (!pads_last_plane(port)) {
    check_range("the number of elements in blocked_shape", element_count(port.stored_shape()),
                element_count(port.shape), element_count(port.shape));
  }
  check_layout(port.address, port.pitches, port.stored_shape());
}

void check_well_formed(const Segment& segment) {
  check_offset("address", segment.address);
  check_offset("bytes", segment.bytes);
}

}  // namespace stridesim::isa
