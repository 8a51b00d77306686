#include "lowering/support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "lowering/strides.hpp"

namespace stridesim::lowering {
namespace {

std::vector<Objection> missing_abilities(const graph::Graph& graph, const graph::Node& node,
                                         const isa::Hardware& hardware) {
  std::vector<Objection> found;
  const auto object = [&](std::string_view key, std::string reason) {
    found.push_back({node.source, key, std::move(reason)});
  };
  const ElementType type = graph.values[node.inputs[0]].type;
  const bool is_conv = std::holds_alternative<graph::Conv>(node.primitive);
  if (type == ElementType::fp64 || (is_conv && !hardware.multiplies(type))) {
    object("conv.types",
           fmt::format("it computes in {}, which conv.types does not list; use another --precision",
                       name_of(type)));
  }
  if (has_large_stride(node) && hardware.conv_large_stride == isa::LargeStride::none) {
    object("conv.large_stride",
           "its stride exceeds its kernel, which the engine cannot run; choose another --lowering, "
           "or --set conv.large_stride=dense");
  }
  if (std::holds_alternative<graph::StrideSlice>(node.primitive) && !hardware.slice_enabled) {
    object(
        "slice.enabled",
        "its lowering needs the slice unit, but slice.enabled is false; use --lowering inflate or "
        "subsample");
  }
  return found;
}

}  // namespace

std::vector<Lowering> available_lowerings(const isa::Hardware& hardware) {
  std::vector<Lowering> lowerings;
  if (hardware.conv_large_stride != isa::LargeStride::none) lowerings.push_back(Lowering::none);
  if (hardware.slice_enabled) lowerings.insert(lowerings.end(), {Lowering::fused, Lowering::slice});
  lowerings.insert(lowerings.end(), {Lowering::subsample, Lowering::inflate});
  return lowerings;
}

std::vector<Objection> objections_to(const graph::Graph& lowered, const isa::Hardware& hardware,
                                     std::vector<Objection> found) {
  std::set<std::pair<int64_t, std::string_view>> known;
  for (const Objection& objection : found) known.emplace(objection.source, objection.key);
  const auto add = [&](const std::vector<Objection>& objections) {
    for (const Objection& objection : objections) {
      if (known.emplace(objection.source, objection.key).second) found.push_back(objection);
    }
  };
  add(limits_broken_by_lowering(lowered, hardware));
  for (const graph::Node& node : lowered.nodes) add(missing_abilities(lowered, node, hardware));
  std::ranges::stable_sort(found, {}, &Objection::source);
  return found;
}

void require_none(const std::vector<Objection>& objections, const graph::Graph& graph) {
  std::string lines;
  for (const Objection& objection : objections) {
    lines += fmt::format("\n  {}: {}", graph.describe_source(objection.source), objection.reason);
  }
  if (!lines.empty()) throw Error("", "this hardware cannot run it:" + lines);
}

void require_support(const graph::Graph& lowered, const isa::Hardware& hardware) {
  require_none(objections_to(lowered, hardware), lowered);
}

}  // namespace stridesim::lowering
