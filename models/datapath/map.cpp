#include <algorithm>
#include <cmath>
#include <numbers>
#include <type_traits>

#include "models/datapath/values.hpp"

namespace stridesim::models {
namespace {

template <class Real>
using Arguments = std::array<Values<Real>, 3>;

template <class Real>
Real sigmoid(Real x) {
  return 1 / (1 + std::exp(-x));
}

template <class Real>
Real gelu(Real x) {
  return x * std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2;
}

// (1 + tanh u) / 2 is sigmoid(2u).
template <class Real>
Real gelu_tanh(Real x) {
  constexpr Real kScale = 2 * std::numbers::sqrt2_v<Real> * std::numbers::inv_sqrtpi_v<Real>;
  constexpr Real kCubic = 0.044715;
  return x * sigmoid(kScale * (x + kCubic * x * x * x));
}

template <class Real>
Real modulo(Real x, Real y) {
  const Real rest = std::fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// Leaves the results in place of the first argument.
template <class Real>
void evaluate(const isa::Map& map, Arguments<Real>& arguments, int64_t count) {
  const auto each = [&arguments, count]<class Formula>(Formula formula) {
    auto& [x, y, z] = arguments;
    for (int64_t i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<Formula, Real>) {
        x[i] = formula(x[i]);
      } else if constexpr (std::is_invocable_v<Formula, Real, Real>) {
        x[i] = formula(x[i], y[i]);
      } else {
        x[i] = formula(x[i], y[i], z[i]);
      }
    }
  };
  const Real alpha = map.alpha;
  const Real beta = map.beta;
  const auto unit = [](Real x) { return clamped<Real>(x, 0, 1); };
  switch (map.function) {
    case Function::copy: return;
    case Function::clamp: return each([=](Real x) { return clamped(x, alpha, beta); });
    case Function::leaky_relu: return each([=](Real x) { return x < 0 ? alpha * x : x; });
    case Function::hard_sigmoid: return each([=](Real x) { return unit(alpha * x + beta); });
    case Function::hard_swish: return each([=](Real x) { return x * unit((x + 3) / 6); });
    case Function::sigmoid: return each([](Real x) { return sigmoid(x); });
    case Function::tanh: return each([](Real x) { return std::tanh(x); });
    case Function::erf: return each([](Real x) { return std::erf(x); });
    case Function::gelu: return each([](Real x) { return gelu(x); });
    case Function::gelu_tanh: return each([](Real x) { return gelu_tanh(x); });
    case Function::exp: return each([](Real x) { return std::exp(x); });
    case Function::log: return each([](Real x) { return std::log(x); });
    case Function::sqrt: return each([](Real x) { return std::sqrt(x); });
    case Function::abs: return each([](Real x) { return std::abs(x); });
    case Function::floor: return each([](Real x) { return std::floor(x); });
    case Function::ceil: return each([](Real x) { return std::ceil(x); });
    case Function::add: return each([](Real x, Real y) { return x + y; });
    case Function::subtract: return each([](Real x, Real y) { return x - y; });
    case Function::multiply: return each([](Real x, Real y) { return x * y; });
    case Function::divide: return each([](Real x, Real y) { return x / y; });
    case Function::power: return each([](Real x, Real y) { return std::pow(x, y); });
    case Function::modulo: return each([](Real x, Real y) { return modulo(x, y); });
    case Function::fmod: return each([](Real x, Real y) { return std::fmod(x, y); });
    case Function::minimum: return each([](Real x, Real y) { return std::min(x, y); });
    case Function::maximum: return each([](Real x, Real y) { return std::max(x, y); });
    case Function::prelu: return each([](Real x, Real y) { return x < 0 ? y * x : x; });
    case Function::equal: return each([](Real x, Real y) -> Real { return x == y; });
    case Function::less: return each([](Real x, Real y) -> Real { return x < y; });
    case Function::affine: return each([](Real x, Real y, Real z) { return x * y + z; });
    case Function::select: return each([](Real x, Real y, Real z) { return x != 0 ? y : z; });
  }
}

template <class Real>
void compute(const isa::Map& map, const Patches& patches, Bytes sram) {
  Arguments<Real> arguments;
  patches.for_each([&](std::span<const Patch> patch) {
    for (std::size_t i = 0; i < map.inputs.size(); ++i) {
      read(sram, map.inputs[i], patch[i], arguments.at(i));
    }
    evaluate(map, arguments, patch.back().count());
    write(arguments[0], map.output, patch.back(), sram);
  });
}

bool only_moves(const isa::Map& map) {
  return map.function == Function::copy && map.inputs[0].type == map.output.type &&
         map.inputs[0].quantization == map.output.quantization;
}

void move_bits(ElementType type, const Patches& patches, Bytes sram) {
  PackedPatch packed;
  patches.for_each([&](std::span<const Patch> patch) {
    gather(sram, patch.front(), type, packed.data());
    scatter(packed.data(), type, patch.back(), sram);
  });
}

}  // namespace

void execute(const isa::Map& map, Bytes sram) {
  std::vector<isa::Operand> operands = map.inputs;
  operands.push_back(map.output);
  const Patches patches(map.shape, operands);
  if (only_moves(map)) {
    move_bits(map.output.type, patches, sram);
  } else if (std::any_of(operands.begin(), operands.end(), needs_double)) {
    compute<double>(map, patches, sram);
  } else {
    compute<float>(map, patches, sram);
  }
}

}  // namespace stridesim::models
