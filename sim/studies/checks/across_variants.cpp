#include "studies/checks/across_variants.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "runner/processes.hpp"
#include "studies/checks/observed.hpp"

namespace stridesim::studies {
namespace {

// The first is nearly always the one. Only the sign of a zero or of a NaN can make it another.
constexpr std::size_t kSamplesAtOnce = 16;

/// The values that the `reordered` source nodes make, and all that are computed from those.
std::set<graph::ValueId> inexact_values(const graph::Graph& source,
                                        const std::vector<int64_t>& reordered) {
  const std::set<int64_t> layers(reordered.begin(), reordered.end());
  std::set<graph::ValueId> inexact;
  const auto is_inexact = [&](graph::ValueId id) { return inexact.contains(id); };
  for (const graph::Node& node : source.nodes) {
    if (layers.contains(node.source) || std::ranges::any_of(node.inputs, is_inexact))
      inexact.insert(node.output);
  }
  return inexact;
}

std::vector<graph::ValueId> suspects(const graph::Graph& source, const Inspection& a,
                                     const Inspection& b) {
  std::vector<graph::ValueId> ids;
  for (std::size_t i = 0; i < source.nodes.size(); ++i) {
    const bool in_both = a.digests.at(i) != 0 && b.digests.at(i) != 0;
    if (in_both && a.digests[i] != b.digests[i]) ids.push_back(source.nodes[i].output);
  }
  return ids;
}

std::array<std::vector<Sample>, 2> samples_of(const graph::Graph& source,
                                              const std::vector<Tensor>& inputs,
                                              std::array<Target, 2> targets,
                                              const std::vector<graph::ValueId>& ids) {
  const auto sample = [&](int64_t job) {
    Target& target = targets.at(job);
    target.warn = nullptr;
    return serialise(inspect(source, build(source, target), target.hardware, {.inputs = inputs},
                             {.samples = ids}));
  };
  std::array<std::vector<Sample>, 2> samples;
  runner::run_in_processes(2, sample, [&](int64_t job, const runner::Outcome& outcome) {
    samples.at(job) = deserialise_inspection(outcome.value()).samples;
  });
  return samples;
}

}  // namespace

std::optional<Mismatch> first_difference(const graph::Graph& source,
                                         const std::vector<Tensor>& inputs,
                                         const Inspected& reference, const Inspected& variant) {
  const std::string& name = variant.plan.name;
  std::set<graph::ValueId> inexact = inexact_values(source, variant.inspection.reordered);
  inexact.merge(inexact_values(source, reference.inspection.reordered));
  std::vector<graph::ValueId> all = suspects(source, reference.inspection, variant.inspection);
  std::erase_if(all, [&](graph::ValueId id) { return inexact.contains(id); });
  for (std::size_t first = 0; first < all.size(); first += kSamplesAtOnce) {
    const auto some = std::span(all).subspan(first, std::min(kSamplesAtOnce, all.size() - first));
    const auto [expected, got] = samples_of(
        source, inputs, {reference.plan.target, variant.plan.target}, {some.begin(), some.end()});
    for (std::size_t i = 0; i < some.size(); ++i) {
      const std::optional<WrongElement> wrong =
          difference(got[i].tensor, expected[i].tensor, 0).first_wrong;
      if (wrong)
        return Mismatch{name, "reference", tensor_name(source, some[i]), *wrong, got[i].layer};
    }
  }
  // What the host reads is checked too, since a fault could lie in the output's port.
  for (std::size_t i = 0; i < source.outputs.size(); ++i) {
    if (inexact.contains(source.outputs[i].value)) continue;
    const Difference found = difference(variant.inspection.result.outputs.at(i),
                                        reference.inspection.result.outputs.at(i), 0);
    if (found.first_wrong)
      return Mismatch{name, "reference", source.outputs[i].name, *found.first_wrong};
  }
  return std::nullopt;
}

}  // namespace stridesim::studies
