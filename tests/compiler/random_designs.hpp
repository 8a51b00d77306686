#pragma once

#include <string>

#include "formats/hardware_file.hpp"
#include "studies/regress/dice.hpp"
#include "studies/run.hpp"
#include "tests/support/networks.hpp"

// Networks and hardware that nobody picked.
namespace stridesim::compiler {

using studies::regress::Dice;

inline constexpr std::string_view kBlocks = R"(
blocks:
  basic:
    parameters: {filters: null, wide: null, stride: 1, project: false}
    layers:
      - {name: a, op: Conv, filters: $filters, kernel: 3, stride: $stride, pad: 1, activation: relu}
      - {name: b, op: Conv, filters: $filters, kernel: 3, pad: 1}
      - {name: proj, when: $project, input: input, op: Conv, filters: $filters, kernel: 1,
         stride: $stride}
      - {name: add, op: Add, input: [b, proj], activation: relu}
  inverted:
    parameters: {filters: null, wide: null, stride: 1, project: false}
    layers:
      - {name: a, op: Conv, filters: $wide, kernel: 1, activation: relu}
      - {name: b, op: Conv, filters: $wide, groups: $wide, kernel: 3, stride: $stride, pad: 1}
      - {name: c, op: Conv, filters: $filters, kernel: 1}
      - {name: proj, when: $project, input: input, op: Conv, filters: $filters, kernel: 1,
         stride: $stride}
      - {name: add, op: Add, input: [c, proj]}
)";

/// A classifier of 10 to 40 layers. Each stage begins with a Conv whose stride exceeds its kernel.
inline graph::Graph random_network(Dice& dice) {
  const int64_t height = dice.between(96, 256);
  const int64_t width = dice.between(96, 256);
  int64_t filters = 8 * dice.between(2, 7);
  const std::string_view stem = dice.pick<std::string_view>(
      {"kernel: 3, stride: 2, pad: 1", "kernel: 5, stride: 2, pad: 2", "kernel: 2, stride: 3"});
  std::string text =
      fmt::format("inputs: {{x: [1, 3, {}, {}]}}{}layers:\n  - {{op: Conv, filters: {}, {}}}\n",
                  height, width, kBlocks, filters, stem);
  for (int64_t stage = dice.between(2, 4); stage > 0; --stage) {
    filters += 8 * dice.between(2, 2 + filters / 8);
    const std::string_view block = dice.pick<std::string_view>({"basic", "inverted"});
    text += fmt::format(
        "  - {{name: s{}, block: {}, repeat: {}, filters: {}, wide: {}, "
        "first: {{stride: 2, project: true}}}}\n",
        stage, block, dice.between(1, 3), filters, 3 * filters);
  }
  text += "  - {op: GlobalAveragePool}\n  - {op: Flatten}\n  - {op: Gemm, features: 1000}\n";
  return formats::parse_yaml_workload(text, "random.yaml");
}

inline int64_t random_sram_bytes(Dice& dice) {
  const int64_t eighths = dice.between(8, 15);
  return eighths << dice.between(14, 18);  // From 128 KiB to nearly 4 MiB.
}

inline studies::Target random_target(Dice& dice) {
  studies::Target target{formats::load_hardware(dice.pick<std::string>({"default", "edge"}))};
  isa::Hardware& hardware = target.hardware;
  target.precision = dice.pick<Precision>({Precision::fp16, Precision::int8});
  hardware.conv_rows = dice.pick({16, 32, 64});
  hardware.conv_cols = dice.pick({16, 32, 64});
  hardware.sram_bytes = random_sram_bytes(dice);
  hardware.dma_requests_in_flight = dice.pick({4, 16, 32});
  hardware.memory_latency_cycles = dice.pick({40, 200});
  return target;
}

}  // namespace stridesim::compiler
