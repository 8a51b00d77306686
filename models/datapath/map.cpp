#include <algorithm>

#include "models/datapath/fixed_point.hpp"
#include "models/datapath/functions.hpp"

namespace stridesim::models {
namespace {

template <class Real>
bool compute(const isa::Map& map, const Patches& patches, Bytes sram) {
  Arguments<Real> arguments;
  bool overflows = false;
  patches.for_each([&](std::span<const Patch> patch) {
    for (std::size_t i = 0; i < map.inputs.size(); ++i) {
      read(sram, map.inputs[i], patch[i], arguments.at(i));
    }
    evaluate(map, arguments, patch.back().count());
    if constexpr (std::is_floating_point_v<Real>) {
      if (map.grid) round_to(*map.grid, arguments[0].data(), patch.back().count());
      if (map.clamp != Clamp{})
        evaluate({Function::clamp, map.clamp.low, map.clamp.high}, arguments, patch.back().count());
    }
    overflows = write(arguments[0], map.output, patch.back(), sram) || overflows;
  });
  return overflows;
}

bool only_moves(const isa::Map& map) {
  return map.function == Function::copy && map.inputs[0].type == map.output.type &&
         map.inputs[0].quantization == map.output.quantization && !map.grid && map.clamp == Clamp{};
}

void move_bits(ElementType type, const Patches& patches, Bytes sram) {
  PackedPatch packed;
  patches.for_each([&](std::span<const Patch> patch) {
    gather(sram, patch.front(), type, packed.data());
    scatter(packed.data(), type, patch.back(), sram);
  });
}

}  // namespace

bool execute(const isa::Map& map, Bytes sram) {
  if (map.fixed_point) {
    execute_in_fixed_point(map, sram);
    return false;
  }
  std::vector<isa::Operand> operands = map.inputs;
  operands.push_back(map.output);
  const Patches patches(map.shape, operands);
  if (only_moves(map)) {
    move_bits(map.output.type, patches, sram);
    return false;
  }
  if (is_on_integers(map)) {
    return map.inputs[0].type == ElementType::uint64 ? compute<std::uint64_t>(map, patches, sram)
                                                     : compute<int64_t>(map, patches, sram);
  }
  return std::ranges::any_of(operands, needs_double) ? compute<double>(map, patches, sram)
                                                     : compute<float>(map, patches, sram);
}

}  // namespace stridesim::models
