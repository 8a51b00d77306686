#pragma once

#include <string>
#include <utility>
#include <vector>

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"
#include "isa/text/program_text.hpp"

// Hand-written programs for the hardware's tests.
namespace stridesim::test {

/// Round numbers, for working out cycles by hand. A line takes 4 cycles on the memory's channel.
inline isa::Hardware round_hardware() {
  isa::Hardware hardware;
  hardware.conv_rows = 8;
  hardware.conv_cols = 8;
  hardware.conv_startup_cycles = 4;
  hardware.output_elements_per_cycle = 8;
  hardware.vector_lanes = 8;
  hardware.vector_startup_cycles = 2;
  hardware.sram_banks = 4;
  hardware.sram_word_bytes = 16;
  hardware.dma_burst_bytes = 256;
  hardware.dma_descriptor_cycles = 5;
  hardware.memory_device.reset();
  hardware.memory_latency_cycles = 20;
  hardware.memory_bytes_per_cycle = 16;
  hardware.memory_line_bytes = 64;
  return hardware;
}

/// A transfer of contiguous bytes.
inline isa::Transfer copy(isa::Route route, int64_t source, int64_t target, int64_t bytes) {
  return {route, ElementType::int8, source, target, {isa::TransferAxis::plain(bytes, 1, 1)}};
}

/// A 1×1 fp16 convolution along a row, with its weights at 2048.
inline isa::Conv pointwise(int64_t pixels, int64_t channels, int64_t filters) {
  isa::Conv conv{.weights = 2048, .channels = channels, .filters = filters, .block = 8};
  conv.axes[2] = {.outputs = pixels, .pitch = 2 * channels};
  return conv;
}

/// Drains packed sums to fp16 at 4096.
inline isa::Drain drain(int64_t pixels, int64_t filters) {
  return {.shape = {pixels, filters},
          .accumulators = {0, ElementType::fp32, {4 * filters, 4}},
          .output = {4096, ElementType::fp16, {2 * filters, 2}}};
}

inline isa::Instruction parse_instruction(std::string_view line) {
  return isa::parse_program("stridesim-program 2\n" + std::string(line)).program.instructions.at(0);
}

inline isa::QueueCounts after(isa::Queue queue, int64_t count = 1) {
  isa::QueueCounts waits;
  waits[queue] = count;
  return waits;
}

inline isa::Program program_of(std::vector<isa::Instruction> instructions) {
  return {.memory_bytes = 16384,
          .layers = {{.name = "only", .op = "Conv"}},
          .instructions = std::move(instructions)};
}

}  // namespace stridesim::test
