#include "models/datapath/values.hpp"

#include <type_traits>

namespace stridesim::models {
namespace {

// These two give what `convert` gives, in loops that vectorise.
template <class Stored, class Real>
void decode_bytes(const std::byte* from, Real* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<Stored>(from[i]);
}

// Were the bounds known, GCC would select among bytes rather than use the min and max instructions.
template <class Real>
[[gnu::noinline]] void encode_bytes(const Real* values, Real low, std::byte* to, int64_t count) {
  const Real high = low + 255;
  for (int64_t i = 0; i < count; ++i) {
    const Real number = std::isnan(values[i]) ? 0 : values[i];
    to[i] = static_cast<std::byte>(static_cast<int>(clamped(number, low, high)));
  }
}

template <class Real>
void decode(const std::byte* from, ElementType type, Real* values, int64_t count) {
  if constexpr (std::is_floating_point_v<Real>) {
    if (type == ElementType::int8) return decode_bytes<std::int8_t>(from, values, count);
    if (type == ElementType::uint8) return decode_bytes<std::uint8_t>(from, values, count);
  }
  convert(from, type, reinterpret_cast<std::byte*>(values), kTypeOf<Real>, count);
}

template <class Real>
void encode(const Real* values, ElementType type, std::byte* to, int64_t count) {
  if constexpr (std::is_floating_point_v<Real>) {
    if (is_8_bit(type)) {
      return encode_bytes<Real>(values, type == ElementType::int8 ? -128 : 0, to, count);
    }
  }
  convert(reinterpret_cast<const std::byte*>(values), kTypeOf<Real>, to, type, count);
}

template <class Real>
void dequantize(const Quantization& quantization, Real* values, int64_t count) {
  const float scale = quantization.scale;
  const auto zero_point = static_cast<Real>(quantization.zero_point);
  for (int64_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(values[i] - zero_point) * scale;
}

template <class Real>
void quantize(const Quantization& quantization, Real* values, int64_t count) {
  const float scale = quantization.scale;
  const auto zero_point = static_cast<Real>(quantization.zero_point);
  if (quantization.rounds_away) {
    for (int64_t i = 0; i < count; ++i)
      values[i] = std::round(static_cast<float>(values[i]) / scale) + zero_point;
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    values[i] = nearest_even(static_cast<float>(values[i]) / scale) + zero_point;
}

}  // namespace

template <class Real>
void read(ConstBytes memory, const isa::Operand& operand, const Patch& patch,
          Values<Real>& values) {
  const int64_t count = patch.count();
  if (is_packed(patch, operand.type)) {
    decode(memory.data() + patch.address, operand.type, values.data(), count);
  } else {
    PackedPatch packed;
    gather(memory, patch, operand.type, packed.data());
    decode(packed.data(), operand.type, values.data(), count);
  }
  if (operand.quantization) dequantize(*operand.quantization, values.data(), count);
}

template <class Real>
bool write(Values<Real>& values, const isa::Operand& operand, const Patch& patch, Bytes memory) {
  const int64_t count = patch.count();
  if (operand.quantization) quantize(*operand.quantization, values.data(), count);
  if (is_packed(patch, operand.type)) {
    encode(values.data(), operand.type, memory.data() + patch.address, count);
  } else {
    PackedPatch packed;
    encode(values.data(), operand.type, packed.data(), count);
    scatter(packed.data(), operand.type, patch, memory);
  }
  return operand.type == ElementType::fp16 &&
         overflows_fp16(reinterpret_cast<const std::byte*>(values.data()), kTypeOf<Real>, count);
}

template <class Real>
void round_to(ElementType type, Real* values, int64_t count) {
  if (type == kTypeOf<Real>) return;
  PackedPatch packed;
  encode(values, type, packed.data(), count);
  decode(packed.data(), type, values, count);
}

template <class Real>
void round_to(const Grid& grid, Real* values, int64_t count) {
  quantize(grid.quantization, values, count);
  round_to(grid.type, values, count);
  dequantize(grid.quantization, values, count);
}

template void read(ConstBytes, const isa::Operand&, const Patch&, Values<float>&);
template void read(ConstBytes, const isa::Operand&, const Patch&, Values<double>&);
template void read(ConstBytes, const isa::Operand&, const Patch&, Values<int64_t>&);
template void read(ConstBytes, const isa::Operand&, const Patch&, Values<std::uint64_t>&);
template bool write(Values<float>&, const isa::Operand&, const Patch&, Bytes);
template bool write(Values<double>&, const isa::Operand&, const Patch&, Bytes);
template bool write(Values<int64_t>&, const isa::Operand&, const Patch&, Bytes);
template bool write(Values<std::uint64_t>&, const isa::Operand&, const Patch&, Bytes);
template void round_to(ElementType, float*, int64_t);
template void round_to(ElementType, double*, int64_t);
template void round_to(const Grid&, float*, int64_t);
template void round_to(const Grid&, double*, int64_t);

}  // namespace stridesim::models
