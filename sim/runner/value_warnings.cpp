#include "runner/value_warnings.hpp"

#include "base/text.hpp"

namespace stridesim::runner {

std::vector<std::string> operand_warnings(const isa::Program& program,
                                          const std::vector<Tensor>& inputs) {
  std::vector<std::string> warnings;
  if (program.find_warnings) warnings = program.find_warnings();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const isa::Port& port = program.inputs[i];
    const Tensor& input = inputs[i];
    if (port.type == ElementType::fp16 &&
        overflows_fp16(input.data(), input.type(), input.count())) {
      warnings.push_back(
          fmt::format("input '{}': {}", printable(port.name), fp16_overflow_text("a value")));
    }
  }
  return warnings;
}

std::string overflow_warning(const isa::Layer& layer) {
  return printable(
      fmt::format("node '{}' ({}): {}", layer.name, layer.op, fp16_overflow_text("a result")));
}

}  // namespace stridesim::runner
