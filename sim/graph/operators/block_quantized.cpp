// onnxruntime's operators on weights that have a scale for each block, and are packed into bytes.

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/quantized.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// Rows of unsigned numbers, each from the low bits of a new byte.
struct BitPacking {
  int64_t bits = 4;
  bool is_centred = false;  ///< The zero point is the middle of the range, and is taken off.

  ElementType type() const {
    if (bits == 8) return is_centred ? ElementType::int8 : ElementType::uint8;
    return is_centred ? ElementType::int4 : ElementType::uint4;
  }
};

BitPacking read_bit_packing(Context& call, std::size_t zero_points) {
  const int64_t bits = call.integer("bits", 4);
  if (bits == 2 || bits == 4 || bits == 8) return {bits, !call.has_input(zero_points)};
  throw Error("", fmt::format("'bits' is {}, but must be 2, 4 or 8", bits));
}

int64_t positive_size(Context& call, const std::string& name, int64_t otherwise = 0) {
  const int64_t size = call.integer(name, otherwise);
  if (size >= 1 && size <= kPositionLimit) return size;
  throw Error("", fmt::format("'{}' is {}, but must be from 1 to {}", name, size, kPositionLimit));
}

/// A lazy constant of `shape`, whose last axis is packed in the input at `position`.
ValueId unpacked_input(Context& call, std::size_t position, const Shape& shape,
                       BitPacking packing) {
  const Value packed = call.constant_input(position);
  const int64_t length = shape.back();
  const int64_t rows = element_count({shape.begin(), shape.end() - 1});
  const int64_t row_bytes = ceil_div(length * packing.bits, 8);
  if (packed.type != ElementType::uint8 || element_count(packed.shape) != rows * row_bytes) {
    throw Error("", fmt::format("input {} ({} of {}) must hold {}×{} bytes in uint8", position + 1,
                                describe(packed.shape), name_of(packed.type), rows, row_bytes));
  }
  return call.lazy_constant(shape, packing.type(), [=] {
    const Tensor bytes = read_constant(packed);
    Tensor numbers(packing.type(), shape);
    const int mask = (1 << packing.bits) - 1;
    const int middle = packing.is_centred ? 1 << (packing.bits - 1) : 0;
    std::byte* next = numbers.data();
    for (int64_t row = 0; row < rows; ++row) {
      const std::byte* from = bytes.data() + row * row_bytes;
      for (int64_t bit = 0; bit < length * packing.bits; bit += packing.bits) {
        *next++ = static_cast<std::byte>((std::to_integer<int>(from[bit / 8] >> bit % 8) & mask) -
                                         middle);
      }
    }
    return numbers;
  });
}

void require_blocks_in_order(Context& call, int64_t depth, int64_t block) {
  if (!call.has_input(4)) return;
  const std::vector<int64_t> blocks = read_constant(call.constant_input(4)).integers();
  bool in_order = std::ssize(blocks) >= depth;
  for (int64_t i = 0; in_order && i < depth; ++i) in_order = blocks[i] == i / block;
  if (!in_order) throw Error("", "a 'g_idx' that reorders the blocks is not supported");
}

/// Columns × depth, as real numbers.
ValueId n_bit_weights(Context& call, int64_t columns, int64_t depth) {
  const BitPacking packing = read_bit_packing(call, 3);
  const int64_t block = positive_size(call, "block_size");
  require_blocks_in_order(call, depth, block);
  const Shape blocks{columns, ceil_div(depth, block)};
  const ValueId padded = unpacked_input(call, 1, {columns, blocks[1] * block}, packing);
  Parameters parameters{.scale = call.reshape(call.input(2), blocks), .axis = 1, .block = block};
  if (call.has_input(3)) {
    parameters.zero_point = is_float(call.type(call.input(3)))
                                ? call.reshape(call.input(3), blocks)
                                : unpacked_input(call, 3, blocks, packing);
  }
  const ValueId weights =
      dequantized(call, {part_of(call, padded, 1, 0, depth), parameters}, call.type(call.input(0)));
  int64_t shared_bytes = 0;
  for (const ValueId id : {call.input(2), call.optional_input(3)}) {
    if (id != kNoValue) shared_bytes += element_count(call.shape(id)) * bytes_of(call.type(id));
  }
  call.note_stored(weights, {packing.bits, as_real(8 * shared_bytes) / as_real(columns * depth)});
  return weights;
}

ValueId mat_mul_n_bits(Context& call) {
  const ValueId x = call.input(0);
  const int64_t depth = positive_size(call, "K");
  const int64_t columns = positive_size(call, "N");
  Shape shape = call.shape(x);
  if (shape.empty() || shape.back() != depth || !is_float(call.type(x))) {
    throw Error(
        "", fmt::format("its input ({}) must be rows of K = {} floats", describe(shape), depth));
  }
  if (call.integer("accuracy_level", 0) == 4) {
    call.warn_once(
        "MatMulNBits multiplies in floats; at accuracy_level 4 onnxruntime may round the input to "
        "int8, and give slightly other values");
  }
  const ValueId rows = call.reshape(x, {element_count(shape) / depth, depth});
  const ValueId y = call.emit(
      Conv{}, {rows, n_bit_weights(call, columns, depth), call.optional_input(5), kNoValue});
  call.add_macs(saturating_mul(element_count(shape), columns));
  shape.back() = columns;
  return call.reshape(y, shape);
}

/// A table of bytes is packed along its last axis.
Quantized block_quantized_table(Context& call) {
  Quantized table{require_integers(call, call.input(0), "the data"),
                  {call.input(2), call.optional_input(3)}};
  Parameters& parameters = table.parameters;
  Shape shape = call.shape(table.stored);
  parameters.axis = resolve_axis(call.integer("quantize_axis", 1), std::ssize(shape));
  parameters.block = positive_size(call, "block_size", 128);
  const BitPacking packing = read_bit_packing(call, 3);
  const bool is_packed = call.type(table.stored) == ElementType::uint8;
  if (is_packed) {
    shape.back() *= 8 / packing.bits;
    table.stored = unpacked_input(call, 0, shape, packing);
  }
  shape[parameters.axis] = ceil_div(shape[parameters.axis], parameters.block);
  if (is_packed && call.has_input(3)) {
    parameters.zero_point = unpacked_input(call, 3, shape, packing);
    if (shape.back() * packing.bits % 8 != 0) {
      call.warn(
          "each row of zero points starts a new byte, as their shape says; onnxruntime 1.24 reads "
          "on without a gap, and gives other values");
    }
  }
  for (const ValueId id : {parameters.scale, parameters.zero_point}) {
    if (id == kNoValue || call.shape(id) == shape) continue;
    throw Error("", fmt::format("the scales and zero points must have shape {}", describe(shape)));
  }
  return table;
}

// The rows are gathered as they are stored, so that only they cross the memory.
ValueId gather_block_quantized(Context& call) {
  auto [stored, parameters] = block_quantized_table(call);
  const int64_t axis = resolve_axis(call.integer("gather_axis", 0), call.rank(stored));
  ValueId indices = call.input(1);
  const ValueId rows = taken(call, stored, axis, indices);
  if (axis == parameters.axis) {  // Each index has the parameters of its own block.
    const auto size = [&](int64_t n) { return call.constant(Tensor::from_integers({}, {n})); };
    indices = mapped(call, Function::position, {indices, size(call.shape(stored)[axis])},
                     ElementType::int64);
    indices = mapped(call, Function::divide, {indices, size(parameters.block)});
    parameters.axis = 0;
    parameters.block = 1;
  } else if (axis < parameters.axis) {
    parameters.axis += call.rank(indices) - 1;
  }
  for (ValueId* id : {&parameters.scale, &parameters.zero_point}) {
    if (*id != kNoValue) *id = taken(call, *id, axis, indices);
  }
  return dequantized(call, {rows, parameters}, call.type(parameters.scale));
}

}  // namespace

std::vector<Operator> block_quantized_operators() {
  return {
      {"com.microsoft.GatherBlockQuantized",
       "Gather from a table of 4 or 8 bits, with a scale for each block", gather_block_quantized},
      {"com.microsoft.MatMulNBits",
       "MatMul with weights of 2, 4 or 8 bits in blocks, zero points and a bias", mat_mul_n_bits},
  };
}

}  // namespace stridesim::graph
