#include <algorithm>
#include <type_traits>

#include "models/datapath/values.hpp"

namespace stridesim::models {
namespace {

template <class Real>
using Arguments = std::array<Values<Real>, 3>;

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
  switch (map.function) {
    case Function::copy: return;
    case Function::clamp: return each([=](Real x) { return clamped(x, alpha, beta); });
    case Function::add: return each([](Real x, Real y) { return x + y; });
    case Function::multiply: return each([](Real x, Real y) { return x * y; });
    case Function::divide: return each([](Real x, Real y) { return x / y; });
    case Function::affine: return each([](Real x, Real y, Real z) { return x * y + z; });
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
