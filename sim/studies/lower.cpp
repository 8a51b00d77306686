#include "studies/lower.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/onnx/export.hpp"
#include "formats/onnx/rewrite.hpp"
#include "formats/onnx/save.hpp"
#include "formats/onnx/unread_nodes.hpp"
#include "formats/workload.hpp"
#include "graph/operators/windows.hpp"
#include "graph/quantization.hpp"
#include "isa/hardware/keys.hpp"
#include "lowering/chain.hpp"

namespace stridesim::studies {
namespace {

using formats::ConvSite;
using formats::PartialShape;

constexpr std::string_view kFixSizes =
    "export the model with fixed sizes and run onnx.shape_inference on it";

PartialShape spatial_part(const PartialShape& shape) {
  return shape.size() > 2 ? PartialShape(shape.begin() + 2, shape.end()) : PartialShape{};
}

Shape kernel_of(graph::Context& call, const ConvSite& site) {
  const PartialShape sizes = spatial_part(site.weights);
  Shape stored;
  for (const auto& size : sizes) stored.push_back(size.value_or(0));
  if (std::ranges::count(stored, 0) > 0) stored.clear();
  Shape kernel = call.integers("kernel_shape", stored);
  if (kernel.empty()) throw Error("", "its kernel's size is unknown; give it a kernel_shape");
  if (!stored.empty() && kernel != stored) throw Error("", "kernel_shape differs from the weights");
  return kernel;
}

/// A convolution's attributes, as the simulator reads them.
struct Geometry {
  std::vector<Window> windows;
  PartialShape lengths;
  std::vector<std::string> warnings;
};

/// None unless the convolution has stride > kernel or breaks a limit.
std::optional<Geometry> geometry_to_rewrite(const ConvSite& site, const WindowLimits& limits) {
  graph::Graph notes{.sources = {{.name = site.call.name, .op = site.call.op}}};
  graph::GivenInputs none;
  graph::Context call(notes, site.call, {}, 0, graph::kLatestOpset, none);
  const Shape strides = call.integers("strides", {1});
  const bool only_stride_counts = limits == WindowLimits{.stride = limits.stride};
  if (only_stride_counts && !strides.empty() && std::ranges::max(strides) == 1) return std::nullopt;

  const Shape kernel = kernel_of(call, site);
  PartialShape lengths =
      site.input.empty() ? PartialShape(kernel.size()) : spatial_part(site.input);
  Shape assumed;
  for (const auto& length : lengths) assumed.push_back(length.value_or(1));
  std::vector<Window> windows = graph::read_windows(call, assumed, kernel);
  if (!lowering::needs_lowering(windows, limits)) return std::nullopt;

  // SAME padding depends on the length, unless the kernel or the stride is 1.
  const graph::AutoPad mode = graph::read_auto_pad(call);
  const bool same = mode == graph::AutoPad::same_upper || mode == graph::AutoPad::same_lower;
  for (std::size_t i = 0; same && site.node && i < windows.size(); ++i) {
    if (lengths[i] || windows[i].kernel == 1 || windows[i].stride == 1) continue;
    throw Error("",
                fmt::format("auto_pad needs the size of its input's axis {}, which is unknown; {}",
                            i + 2, kFixSizes));
  }
  return Geometry{std::move(windows), std::move(lengths), std::move(notes.warnings)};
}

bool has_graph_form(Lowering lowering) {
  const lowering::Method* method = lowering::find_method(lowering);
  return method != nullptr && method->rewrite;
}

std::vector<std::string_view> keys_broken_by(const std::vector<Window>& windows,
                                             const isa::Hardware& hardware) {
  std::vector<std::string_view> keys;
  if (std::ranges::any_of(windows, &Window::has_large_stride))
    keys.push_back(lowering::kNativeStrides.key);
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    const auto breaks = [&](const Window& window) { return limit.is_broken_by(window, hardware); };
    if (std::ranges::any_of(windows, breaks)) keys.push_back(limit.key);
  }
  return keys;
}

void require_writable(const ConvSite& site, const lowering::Chain& chain, Lowering lowering,
                      std::string_view broken_key) {
  if (!site.node) {
    throw Error("",
                fmt::format("it {} inside a subgraph or function; move it to the main graph, as "
                            "onnx.inliner does for functions",
                            broken_key == lowering::kNativeStrides.key
                                ? "has stride > kernel"
                                : fmt::format("breaks {}", broken_key)));
  }
  if (site.has_residual && (chain.any(&graph::AxisRewrite::drops_outputs) ||
                            chain.any(&graph::AxisRewrite::has_output_phases))) {
    throw Error("", fmt::format("{} would change the size of the result that its fourth input is "
                                "added to; use slice or inflate",
                                name_of(lowering)));
  }
}

/// Refuses a node that looks like a convolution that needs rewriting.
std::vector<UncheckedNode> unchecked_nodes(const onnx::ModelProto& model,
                                           const isa::Hardware& hardware) {
  std::vector<UncheckedNode> unchecked;
  for (const auto& node : formats::find_unread_nodes(model, hardware.window_limits())) {
    const auto refusal = [&](std::string_view figure, std::string_view bound) {
      return Error(printable(fmt::format("node '{}' ({})", node.name, node.op)),
                   fmt::format("its {} may exceed {}, and `lower` cannot rewrite this operator; "
                               "export the model with a standard Conv in its place",
                               figure, bound));
    };
    if (node.states_large_stride) throw refusal("stride", "its kernel");
    for (const isa::WindowLimit& limit : isa::kWindowLimits) {
      if (limit.is_broken_by(node.largest, hardware)) throw refusal(limit.figure, limit.key);
    }
    unchecked.push_back({node.name, node.op});
  }
  return unchecked;
}

/// The `limits.*` keys refuse a model and ask for no rewrite, so they are left to `check`.
void warn_of_unapplied_limits(const isa::Hardware& hardware, LoweredModel& result) {
  std::vector<std::string_view> keys;
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    if (key.name.starts_with("limits.") && key.get(hardware) != key.get({}))
      keys.push_back(key.name);
  }
  if (keys.empty()) return;
  result.warnings.push_back(
      fmt::format("`lower` does not apply {}; run `check` on its output with the same hardware",
                  joined(keys, ", ")));
}

std::shared_ptr<onnx::ModelProto> source_as_onnx(LoweredModel& result) {
  if (extension_of(result.source) != ".tflite") return formats::read_onnx_model(result.source);
  const graph::Graph graph = formats::load_workload(result.source);
  if (is_quantized(graph)) {
    result.warnings.emplace_back(
        "ONNX has no fixed-point requantisation, so each layer's integers can be a step from "
        "TensorFlow Lite's");
  }
  return formats::export_onnx(graph);
}

/// Decides the rewrites, and notes them in `result`.
std::vector<formats::ConvRewrite> plan(const std::vector<ConvSite>& sites,
                                       const isa::Hardware& hardware, LoweredModel& result) {
  const lowering::Method& method = *lowering::find_method(result.lowering);
  std::vector<formats::ConvRewrite> rewrites;
  for (const ConvSite& site : sites) {
    const std::string where = site.describe();
    const auto geometry = within(where, [&] { return geometry_to_rewrite(site, result.limits); });
    if (!geometry) continue;
    const lowering::Chain chain = chain_of(method, geometry->windows, result.limits);
    RewrittenConv conv{.name = site.call.name,
                       .op = site.call.op,
                       .before = geometry->windows,
                       .breaks = keys_broken_by(geometry->windows, hardware),
                       .rewrites = chain.rewrites};
    within(where, [&] { require_writable(site, chain, result.lowering, conv.breaks.front()); });
    for (const graph::AxisRewrite& axis : chain.axes) conv.after.push_back(axis.engine_window());
    rewrites.push_back({site, chain.axes, geometry->lengths});
    result.convs.push_back(std::move(conv));
    std::ranges::copy(geometry->warnings, std::back_inserter(result.warnings));
  }
  return rewrites;
}

}  // namespace

std::string graph_lowering_names() {
  std::vector<std::string_view> names;
  for (const Lowering lowering : all_of<Lowering>()) {
    if (has_graph_form(lowering)) names.push_back(name_of(lowering));
  }
  return joined(names, ", ");
}

LoweredModel lower_model(const std::string& source, const std::string& output, Lowering lowering,
                         const isa::Hardware& hardware) {
  if (!has_graph_form(lowering)) {
    throw Error("--lowering",
                fmt::format("`{}` is not a rewrite that can be written; use one of {}",
                            name_of(lowering), graph_lowering_names()));
  }
  LoweredModel result{
      .source = source, .output = output, .lowering = lowering, .limits = hardware.window_limits()};
  warn_of_unapplied_limits(hardware, result);
  const auto model = source_as_onnx(result);
  result.unchecked = within(source, [&] { return unchecked_nodes(*model, hardware); });
  const std::vector<ConvSite> sites = formats::find_convs(model, source);
  result.added_nodes =
      within(source, [&] { return formats::rewrite_convs(*model, plan(sites, hardware, result)); });
  result.data_files = formats::save_onnx_model(*model, source, output);
  return result;
}

}  // namespace stridesim::studies
