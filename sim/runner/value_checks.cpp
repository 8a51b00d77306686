#include "runner/value_checks.hpp"

#include "base/text.hpp"
#include "stridesim/error.hpp"

namespace stridesim::runner {

std::vector<std::string> check_operands(const isa::Program& program,
                                        const std::vector<Tensor>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const isa::Port& port = program.inputs[i];
    const Tensor& input = inputs[i];
    if (port.type == ElementType::fp16 && overflows_fp16(input.data(), input.type(), input.count()))
      throw Error(fmt::format("input '{}'", printable(port.name)), fp16_overflow_text("a value"));
  }
  return program.check_constants ? program.check_constants() : std::vector<std::string>{};
}

std::string check_overflow(const isa::Layer& layer) {
  const std::string node = printable(fmt::format("node '{}' ({})", layer.name, layer.op));
  if (!layer.may_overflow) throw Error(node, fp16_overflow_text("a result"));
  return node + ": " + fp16_overflow_text("a result");
}

}  // namespace stridesim::runner
