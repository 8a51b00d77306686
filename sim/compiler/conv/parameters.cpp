#include "compiler/conv/parameters.hpp"

namespace stridesim::compiler {
namespace {

template <class T>
std::optional<View> place_list(Assembler& assembler, const std::vector<T>& list, ElementType type) {
  if (list.empty()) return std::nullopt;
  View view = View::packed(isa::Space::memory, 0, type, {std::ssize(list)}, {0});
  view.address = assembler.add_segment(view.bytes(), [list, type](std::span<std::byte> memory) {
    const Tensor tensor = Tensor::from_reals(type, {std::ssize(list)}, {list.begin(), list.end()});
    std::copy_n(tensor.data(), tensor.size_bytes(), memory.data());
  });
  return view;
}

}  // namespace

void place_parameters(Assembler& assembler, const graph::IntegerConv& conv, ConvProblem& problem) {
  problem.scales = place_list(assembler, conv.scales, ElementType::fp32);
  problem.weight_zero_points = place_list(assembler, conv.weight_zero_points, ElementType::int32);
}

}  // namespace stridesim::compiler
