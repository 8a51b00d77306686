#include "lowering/support.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "lowering/strides.hpp"

namespace stridesim::lowering {
namespace {

std::vector<std::string> reasons_against(const graph::Graph& graph, const graph::Node& node,
                                         const isa::Hardware& hardware) {
  std::vector<std::string> reasons;
  const ElementType type = graph.values[node.inputs[0]].type;
  const bool is_conv = std::holds_alternative<graph::Conv>(node.primitive);
  if (type == ElementType::fp64 || (is_conv && !hardware.multiplies(type))) {
    reasons.push_back(
        fmt::format("it computes in {}, which conv.types does not list; use another --precision",
                    name_of(type)));
  }
  if (has_large_stride(node) && hardware.conv_large_stride == isa::LargeStride::none) {
    reasons.emplace_back(
        "its stride exceeds its kernel, which the engine cannot run; choose another --lowering, "
        "or --set conv.large_stride=dense");
  }
  if (std::holds_alternative<graph::StrideSlice>(node.primitive) && !hardware.slice_enabled) {
    reasons.emplace_back(
        "its lowering needs the slice unit, but slice.enabled is false; use --lowering inflate or "
        "subsample");
  }
  return reasons;
}

}  // namespace

std::vector<Lowering> available_lowerings(const isa::Hardware& hardware) {
  std::vector<Lowering> lowerings;
  if (hardware.conv_large_stride != isa::LargeStride::none) lowerings.push_back(Lowering::none);
  if (hardware.slice_enabled) lowerings.insert(lowerings.end(), {Lowering::fused, Lowering::slice});
  lowerings.insert(lowerings.end(), {Lowering::subsample, Lowering::inflate});
  return lowerings;
}

void require_support(const graph::Graph& graph, const isa::Hardware& hardware) {
  std::string lines;
  for (const graph::Node& node : graph.nodes) {
    for (const std::string& reason : reasons_against(graph, node, hardware)) {
      lines += fmt::format("\n  {}: {}", graph.describe_source(node.source), reason);
    }
  }
  if (!lines.empty()) throw Error("", "this hardware cannot run it:" + lines);
}

}  // namespace stridesim::lowering
