#include "runner/image.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/strided.hpp"
#include "base/text.hpp"
#include "isa/program/port.hpp"

namespace stridesim::runner {
namespace {

void require_room(const isa::Program& program, std::span<const std::byte> memory) {
  if (std::ssize(memory) >= program.memory_bytes) return;
  throw Error(program.workload, fmt::format("it needs {} bytes of memory, but was given {} bytes",
                                            program.memory_bytes, memory.size()));
}

void write_input(const isa::Port& port, const Tensor& input, std::span<std::byte> memory) {
  if (input.shape() != port.shape) {
    throw Error(
        fmt::format("input '{}'", printable(port.name)),
        fmt::format("the program takes {}, not {}", describe(port.shape), describe(input.shape())));
  }
  const Tensor stored = input.converted(port.type);
  for (const StridedCopy& copy : copies_of(port, isa::Direction::to_memory))
    perform(copy, stored.data(), memory.data() + port.address);
}

}  // namespace

Tensor read_port(const isa::Port& port, std::span<const std::byte> memory) {
  Tensor stored(port.type, port.shape);
  for (const StridedCopy& copy : copies_of(port, isa::Direction::from_memory))
    perform(copy, memory.data() + port.address, stored.data());
  return stored.converted(port.model_type);
}

void write_image(const isa::Program& program, const std::vector<Tensor>& inputs,
                 std::span<std::byte> memory) {
  if (inputs.size() != program.inputs.size()) {
    throw Error(program.workload, fmt::format("it has {} input(s), but was given {}",
                                              program.inputs.size(), inputs.size()));
  }
  require_room(program, memory);
  for (const isa::Segment& segment : program.segments) {
    if (!segment.fill)
      throw Error(program.workload, "the program has no weights; use --timing-only");
    segment.fill(memory.subspan(segment.address, segment.bytes));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) write_input(program.inputs[i], inputs[i], memory);
}

std::vector<Tensor> read_outputs(const isa::Program& program, std::span<const std::byte> memory) {
  require_room(program, memory);
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const isa::Port& port : program.outputs) outputs.push_back(read_port(port, memory));
  return outputs;
}

}  // namespace stridesim::runner
