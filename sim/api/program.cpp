#include "stridesim/program.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "formats/program_file.hpp"
#include "isa/verifier/verifier.hpp"
#include "runner/image.hpp"

namespace stridesim {
namespace {

Program load_verified(const std::string& path) {
  isa::ProgramFile file = formats::load_program(path);
  within(path, [&] { isa::verify(file.program, file.hardware); });
  const bool has_weights = std::ranges::all_of(
      file.program.segments, [](const isa::Segment& segment) { return segment.fill != nullptr; });
  return {std::make_shared<isa::Program>(std::move(file.program)), Hardware(file.hardware),
          has_weights};
}

std::vector<TensorInfo> describe_ports(const std::vector<isa::Port>& ports) {
  std::vector<TensorInfo> infos;
  infos.reserve(ports.size());
  for (const isa::Port& port : ports) infos.push_back({port.name, port.model_type, port.shape});
  return infos;
}

}  // namespace

Program::Program(const std::string& path) : Program(load_verified(path)) {}

void Program::require_values() const {
  if (has_values_) return;
  throw Error(code_->workload,
              "the program has timing but no values: it is a float model in int8, or was saved "
              "without weights");
}

int64_t Program::memory_bytes() const { return code_->memory_bytes; }

std::vector<TensorInfo> Program::inputs() const { return describe_ports(code_->inputs); }

std::vector<TensorInfo> Program::outputs() const { return describe_ports(code_->outputs); }

void Program::write_image(const std::vector<Tensor>& inputs, std::span<std::byte> memory) const {
  require_values();
  runner::write_image(*code_, inputs, memory);
}

std::vector<Tensor> Program::read_outputs(std::span<const std::byte> memory) const {
  return runner::read_outputs(*code_, memory);
}

}  // namespace stridesim
