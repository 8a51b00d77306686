#include "models/datapath/drain.hpp"

#include <algorithm>

#include "models/datapath/fixed_point.hpp"
#include "models/datapath/simd.hpp"
#include "models/datapath/values.hpp"

namespace stridesim::models {
namespace {

// Absent operands get pitches of 0 and are never read.
std::vector<isa::Operand> operands_of(const isa::Drain& drain) {
  const isa::Operand absent{.pitches = Pitches(drain.shape.size())};
  const auto by_channel = [&](std::optional<int64_t> address, ElementType type) {
    if (!address) return absent;
    isa::Operand operand{*address, type, absent.pitches};
    operand.pitches.back() = bytes_of(type);
    return operand;
  };
  std::vector<isa::Operand> operands = {
      drain.accumulators, drain.output, by_channel(drain.bias, drain.bias_type()),
      by_channel(drain.scales, ElementType::fp32), drain.residual.value_or(absent)};
  // The stage works on stored values.
  for (isa::Operand& operand : operands) operand.quantization.reset();
  return operands;
}

// Most patches cover the same channels as the one before, and keep its bias and scales.
bool moves_on(std::optional<Patch>& held, const Patch& wanted) {
  if (held == wanted) return false;
  held = wanted;
  return true;
}

template <class Real>
class Drainer {
 public:
  Drainer(const isa::Drain& drain, ConstBytes accumulators, Bytes sram)
      : drain_(drain), operands_(operands_of(drain)), accumulators_(accumulators), sram_(sram) {}

  void run() {
    Patches(drain_.shape, operands_).for_each([&](std::span<const Patch> patch) {
      const int64_t count = patch[kSums].count();
      if (is_float(drain_.accumulators.type)) {
        read_float_sums(patch[kSums], patch[kBias]);
      } else {
        read_integer_sums(patch[kSums], patch[kBias]);
      }
      if (drain_.scales) scale(patch[kScales]);
      if (bytes_of(drain_.output.type) == 1) requantise(count);
      // With nothing after it, the rounding is left to the write.
      if (drain_.residual || drain_.clamp != Clamp{}) round_and_clamp(drain_.clamp, count);
      if (drain_.residual) {
        add_residual(patch[kResidual]);
        if (drain_.residual_clamp != Clamp{}) round_and_clamp(drain_.residual_clamp, count);
      }
      write(values_, operands_[kOutput], patch[kOutput], sram_);
    });
  }

 private:
  void read_float_sums(const Patch& sums, const Patch& bias) {
    read(accumulators_, operands_[kSums], sums, values_);
    if (!drain_.bias) return;
    if (moves_on(held_bias_, bias)) read(sram_, operands_[kBias], bias, float_bias_);
    const int64_t count = sums.count();
    for (int64_t i = 0; i < count; ++i)
      values_[i] = static_cast<float>(values_[i]) + float_bias_[i];
  }

  // A total that is to be scaled is exact. Any other wraps, as the accumulators do.
  void read_integer_sums(const Patch& sums, const Patch& bias) {
    Values<std::int32_t> words;
    const int64_t count = sums.count();
    gather(accumulators_, sums, ElementType::int32, reinterpret_cast<std::byte*>(words.data()));
    if (drain_.bias) {
      if (moves_on(held_bias_, bias)) {
        gather(sram_, bias, ElementType::int32, reinterpret_cast<std::byte*>(integer_bias_.data()));
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t total = int64_t{words[i]} + (drain_.bias ? integer_bias_[i] : 0);
      values_[i] = static_cast<Real>(drain_.scales ? total : static_cast<std::int32_t>(total));
    }
  }

  void scale(const Patch& scales) {
    if (moves_on(held_scales_, scales)) read(sram_, operands_[kScales], scales, scales_);
    const int64_t count = scales.count();
    for (int64_t i = 0; i < count; ++i) values_[i] = static_cast<float>(values_[i]) * scales_[i];
  }

  void requantise(int64_t count) {
    const auto zero_point = static_cast<float>(drain_.zero_point);
    for (int64_t i = 0; i < count; ++i) {
      values_[i] = nearest_even(static_cast<float>(values_[i])) + zero_point;
    }
  }

  void add_residual(const Patch& patch) {
    Values<Real> residual;
    read(sram_, operands_[kResidual], patch, residual);
    const int64_t count = patch.count();
    for (int64_t i = 0; i < count; ++i) values_[i] += residual[i];
  }

  // The bounds are rounded too, so the result is a value of the output's type.
  void round_and_clamp(Clamp clamp, int64_t count) {
    round_to(drain_.output.type, values_.data(), count);
    if (clamp == Clamp{}) return;
    std::array<Real, 2> bounds = {clamp.low, clamp.high};
    round_to(drain_.output.type, bounds.data(), 2);
    const auto [low, high] = bounds;
    for (int64_t i = 0; i < count; ++i) values_[i] = clamped(values_[i], low, high);
  }

  const isa::Drain& drain_;
  std::vector<isa::Operand> operands_;
  ConstBytes accumulators_;
  Bytes sram_;
  std::optional<Patch> held_bias_;
  std::optional<Patch> held_scales_;
  Values<Real> values_;
  Values<float> float_bias_;
  Values<std::int32_t> integer_bias_;
  Values<float> scales_;
};

void apply_table(const isa::Drain& drain, int64_t address, Bytes sram) {
  std::array<std::byte, isa::kTableBytes> table;
  std::copy_n(&sram[address], table.size(), table.begin());
  PackedPatch bytes;
  Patches(drain.shape, {drain.output}).for_each([&](std::span<const Patch> patch) {
    gather(sram, patch[0], drain.output.type, bytes.data());
    for (std::byte& byte : std::span(bytes).first(patch[0].count()))
      byte = table[std::to_integer<std::size_t>(byte)];
    scatter(bytes.data(), drain.output.type, patch[0], sram);
  });
}

void convert_sums(const isa::Drain& drain, ConstBytes accumulators, Bytes sram,
                  [[maybe_unused]] Simd simd) {
  if (drain.fixed_point) return execute_in_fixed_point(drain, accumulators, sram);
#if defined(__x86_64__)
  if (simd != Simd::portable && suits_avx2(drain)) {
    return drain_avx2(drain, Patches(drain.shape, operands_of(drain)), accumulators, sram);
  }
#endif
  if (needs_double({.type = drain.output.type})) {
    Drainer<double>(drain, accumulators, sram).run();
  } else {
    Drainer<float>(drain, accumulators, sram).run();
  }
}

}  // namespace

void execute(const isa::Drain& drain, ConstBytes accumulators, Bytes sram, Simd simd) {
  convert_sums(drain, accumulators, sram, simd);
  if (drain.table) apply_table(drain, *drain.table, sram);
}

void execute(const isa::Drain& drain, ConstBytes accumulators, Bytes sram) {
  execute(drain, accumulators, sram, supported_simds().front());
}

}  // namespace stridesim::models
