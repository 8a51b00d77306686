#include "lowering/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "isa/hardware/keys.hpp"
#include "lowering/options.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Graph;
using graph::Node;

const Conv* spatial_conv(const Graph& graph, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.primitive);
  const bool is_conv =
      conv != nullptr && !conv->windows.empty() && names_conv(graph.sources[node.source].op);
  return is_conv ? conv : nullptr;
}

int64_t largest(std::span<const Window> windows, int64_t Window::*field) {
  return std::ranges::max(windows, {}, field).*field;
}

/// Holds one node against the limits.
class NodeCheck {
 public:
  /// `lowering` is empty for a node of the source graph.
  NodeCheck(const Graph& graph, const Node& node, const isa::Hardware& hardware,
            std::string_view lowering, std::vector<Objection>& found)
      : graph_(graph), node_(node), hardware_(hardware), lowering_(lowering), found_(found) {}

  void width(std::string_view what, graph::ValueId value) {
    at_most("limits.width", hardware_.limits_width, what, graph_.values[value].shape.back(),
            "split the input along its width");
  }

  void sizes(const Conv& conv) {
    const std::span<const Window> all = conv.windows;
    const std::vector<Window> seen = conv.engine_windows();
    const auto plane =
        std::span(seen).last(std::min<std::size_t>(all.size(), 2));  // Height and width.
    width("input width", node_.inputs[Conv::kInput]);
    window("limits.kernel", hardware_.limits_kernel, plane, &Window::kernel);
    window("limits.stride", hardware_.limits_stride, plane, &Window::stride);
    window("limits.dilation", hardware_.limits_dilation, plane, &Window::dilation);
    at_most("limits.pad", hardware_.limits_pad, "padding",
            std::max(largest(all, &Window::pad_before), largest(all, &Window::pad_after)),
            conv.transposed_pad ? "use a smaller kernel or dilation"
                                : "move the padding into a Pad node",
            conv.transposed_pad);
  }

  void form(const Conv& conv) {
    at_most("limits.groups", hardware_.limits_groups, "group count", conv.groups,
            "use one Conv for each group");
    if (conv.windows.size() == 1 && !hardware_.limits_allow_1d) {
      object("limits.allow_1d", "it has one spatial axis", "reshape it to a height of 1");
    }
    const bool same =
        conv.auto_pad == graph::AutoPad::same_upper || conv.auto_pad == graph::AutoPad::same_lower;
    if (conv.windows.size() == 3 && same && !hardware_.limits_allow_same_3d) {
      object("limits.allow_same_3d",
             fmt::format("it has three spatial axes and auto_pad {}", name_of(conv.auto_pad)),
             "give explicit pads");
    }
  }

  void type(const Conv& conv) {
    const bool is_3d = conv.windows.size() == 3;
    const isa::TypeLimit& allowed = is_3d ? hardware_.limits_types_3d : hardware_.limits_types_2d;
    const ElementType given = graph_.values[node_.inputs[Conv::kInput]].type;
    const ElementType listed = given == ElementType::uint8 ? ElementType::int8 : given;
    if (!allowed || std::ranges::count(*allowed, listed) > 0) return;
    object(is_3d ? "limits.types_3d" : "limits.types_2d",
           fmt::format("its input is {}", name_of(given)), "export the model in a listed type");
  }

  void opset() {
    if (!graph_.opset) return;
    const int64_t opset = *graph_.opset;
    at_most("limits.newest_opset", hardware_.limits_newest_opset, "opset", opset,
            "export the model with an older opset");
    if (opset < hardware_.limits_oldest_opset.value_or(opset)) {
      object("limits.oldest_opset", fmt::format("its opset is {}", opset),
             "export the model with a newer opset");
    }
  }

 private:
  /// The remedy is the engine's limit on the same figure, which rewrites what `key` refuses.
  void window(std::string_view key, isa::Limit limit, std::span<const Window> plane,
              int64_t Window::*figure) {
    const int64_t value = largest(plane, figure);
    if (!limit || value <= *limit) return;
    const isa::WindowLimit& engine =
        *std::ranges::find(isa::kWindowLimits, figure, &isa::WindowLimit::value);
    const std::string setting = fmt::format(
        "{}={}", engine.key, std::min(*limit, (hardware_.*engine.most).value_or(kLargest)));
    const std::string remedy =
        lowering_.empty()
            ? fmt::format("to have it rewritten instead, use {} and {}=unlimited", setting, key)
            : fmt::format("choose another --lowering, or set {} to have it rewritten further",
                          setting);
    refuse(key, fmt::format("its {} is {}", engine.figure, value), remedy);
  }

  /// `stated` is the source's figure, if a ConvTranspose was rewritten to give `value`.
  void at_most(std::string_view key, isa::Limit limit, std::string_view what, int64_t value,
               std::string_view remedy, std::optional<int64_t> stated = {}) {
    if (!limit || value <= *limit) return;
    std::string fact = fmt::format("its {} is {}", what, stated.value_or(value));
    if (stated.value_or(value) != value) {
      fact += fmt::format(". The engine runs it as a Conv, which makes that {}", value);
    }
    object(key, fact, remedy);
  }

  /// `remedy` is for the source.
  void object(std::string_view key, const std::string& fact, std::string_view remedy) {
    refuse(key, fact, lowering_.empty() ? remedy : "choose another --lowering, or raise the limit");
  }

  void refuse(std::string_view key, const std::string& fact, std::string_view remedy) {
    const std::string stage =
        lowering_.empty() ? "in the source" : fmt::format("after lowering by {}", lowering_);
    found_.push_back({node_.source, Grounds::hardware(std::string(key)),
                      fmt::format("{}, {}, but {} is {}; {}", stage, fact, key,
                                  isa::to_text(isa::find_key(key).get(hardware_)), remedy)});
  }

  const Graph& graph_;
  const Node& node_;
  const isa::Hardware& hardware_;
  std::string_view lowering_;
  std::vector<Objection>& found_;
};

}  // namespace

std::vector<Objection> limits_broken_by_source(const Graph& source, const isa::Hardware& hardware) {
  std::vector<Objection> found;
  for (const Node& node : source.nodes) {
    const Conv* conv = spatial_conv(source, node);
    if (conv == nullptr) continue;
    NodeCheck check(source, node, hardware, "", found);
    check.sizes(*conv);
    check.form(*conv);
    check.type(*conv);
    check.opset();
  }
  return found;
}

std::vector<Objection> limits_broken_by_lowering(const Graph& lowered,
                                                 const isa::Hardware& hardware) {
  std::vector<Objection> found;
  for (const Node& node : lowered.nodes) {
    const std::string& lowering = lowered.sources[node.source].lowering;
    if (lowering.empty() || lowering == name_of(Lowering::none)) continue;
    NodeCheck check(lowered, node, hardware, lowering, found);
    if (const Conv* conv = spatial_conv(lowered, node)) check.sizes(*conv);
    // Padding that is done in a load never makes a tensor.
    if (std::holds_alternative<graph::Pad>(node.primitive) && !node.in_load) {
      check.width("padded width", node.output);
    }
  }
  return found;
}

bool names_conv(std::string_view op) {
  return op.find("Conv") != std::string_view::npos || op.find("CONV") != std::string_view::npos;
}

}  // namespace stridesim::lowering
