#include "compiler/candidates.hpp"

#include <algorithm>
#include <utility>

#include "compiler/decide/graph_search.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;

// The share of the cycles that a search gives up to save a like share of the energy. The first
// only breaks ties. The second finds frugal schedules that may prove as fast in simulation.
constexpr double kFastWeight = 0.05;
constexpr double kFrugalWeight = 0.5;

// With the energy objective, time is worth what leaks in it, but never less than this share.
constexpr double kLeastTimeWeight = 0.01;

/// Roughly the energy of a cycle, which sets the scale of the weights. It is the same whatever
/// the lowering and the SRAM, so that those rank a step's plans alike.
double typical_pj_per_cycle(const Graph& unlowered, const isa::Hardware& hardware) {
  const auto bytes_in = [&](graph::ValueId id) {
    const graph::Value& value = unlowered.values[id];
    return as_real(element_count(value.shape)) * as_real(bytes_of(value.type));
  };
  double cycles = 0;
  double energy_pj = 0;
  double bytes = 0;
  for (const graph::Node& node : unlowered.nodes) {
    bytes += bytes_in(node.output);
    if (!std::holds_alternative<graph::Conv>(node.primitive)) continue;
    const graph::ValueId weights = node.inputs[graph::Conv::kWeights];
    const Shape& shape = unlowered.values[weights].shape;
    const double macs = as_real(element_count(unlowered.values[node.output].shape)) *
                        as_real(element_count(shape) / shape.front());
    bytes += bytes_in(weights);
    cycles += macs / as_real(hardware.conv_rows * hardware.conv_cols);
    energy_pj += macs * isa::mac_pj(unlowered.values[node.inputs[0]].type, hardware);
  }
  cycles += bytes / isa::memory_pace(hardware).bytes_per_cycle;
  energy_pj += bytes * isa::Prices(hardware).dram_pj_per_byte;
  return energy_pj > 0 ? energy_pj / cycles : kForever;
}

/// The cycles that a picojoule is worth, in each search. The first also ranks the steps' plans.
std::array<double, 2> energy_weights(const Graph& unlowered, const Request& request) {
  const double typical_pj = typical_pj_per_cycle(unlowered, request.hardware);
  const double frugal = kFrugalWeight / typical_pj;
  if (request.objective == Objective::cycles) return {kFastWeight / typical_pj, frugal};
  const double leakage_pj = isa::Prices(request.hardware).leakage_pj_per_cycle;
  return {1 / std::max(leakage_pj, kLeastTimeWeight * typical_pj), frugal};
}

/// Whether the engine alone takes longer than `best` does, in all and in each layer with a choice.
bool is_hopeless(const Outline& outline, const Estimated& best, const isa::Hardware& hardware) {
  std::map<int64_t, double> best_cycles;
  for (const LayerEstimate& layer : best.layers) best_cycles[layer.source] = layer.cycles;
  double all_cycles = 0;
  for (const OutlineLayer& layer : outline.layers) {
    double cycles = 0;
    for (const Step& step : layer.steps) {
      if (const auto* conv = std::get_if<ConvWork>(&step.work))
        cycles += least_engine_cycles(conv->problem, hardware);
    }
    if (layer.lowering && cycles < best_cycles[layer.source]) return false;
    all_cycles += cycles;
  }
  return all_cycles > best.cycles;
}

class CandidateSearch {
 public:
  CandidateSearch(const Graph& unlowered, const Pinned& pinned, const Request& request)
      : unlowered_(unlowered),
        pinned_(pinned),
        weights_(energy_weights(unlowered, request)),
        machine_(request.hardware, weights_.front()),
        catalogue_(machine_) {}

  /// `lowered` is the graph under `choices`, if it is at hand.
  void add(const StrideChoices& choices, std::optional<Graph> lowered = {}) {
    try {
      search(choices, lowered ? *std::move(lowered)
                              : with_lowerings(unlowered_, choices, machine_.hardware));
    } catch (const Misfit&) {
      if (!first_misfit_) first_misfit_ = std::current_exception();
    }
  }

  /// Gives each layer the choice under which it and the layers nearest to it did best.
  StrideChoices best_mix() const {
    StrideChoices mix;
    for (const auto& [source, best] : best_choices_) mix[source] = best.choice;
    return mix;
  }

  std::vector<Candidate> in_order() && {
    if (candidates_.empty()) std::rethrow_exception(first_misfit_);
    std::ranges::stable_sort(candidates_, {},
                             [first = candidates_.front().lowered](const Candidate& each) {
                               return std::pair(each.lowered != first, each.score);
                             });
    return std::move(candidates_);
  }

  bool has_candidates() const { return !candidates_.empty(); }

 private:
  struct ScoredChoice {
    StrideChoice choice;
    double score = kForever;
  };

  void search(const StrideChoices& choices, Graph graph) {
    const auto lowered = std::make_shared<const Graph>(std::move(graph));
    const auto outline = std::make_shared<const Outline>(
        with_fetches(outline_of(*lowered, machine_.hardware), choices));
    if (has_candidates() && is_hopeless(*outline, candidates_.front().estimated, machine_.hardware))
      return;
    Groups groups(*outline, catalogue_, known_groups_);
    for (const double weight : weights_) {
      Estimated found = search_graph(*lowered, *outline, pinned_, catalogue_, groups, weight);
      if (!choices.empty()) note_scores(choices, found);
      const auto is_same = [&](const Candidate& other) {
        return other.estimated.decision.schedule == found.decision.schedule;
      };
      const double score = found.cycles + weights_.front() * found.energy_pj;
      if (std::ranges::none_of(candidates_, is_same))
        candidates_.push_back({lowered, outline, std::move(found), score});
    }
  }

  void note_scores(const StrideChoices& choices, const Estimated& found) {
    std::map<int64_t, double> scores;
    auto nearest = choices.begin();
    for (const LayerEstimate& layer : found.layers) {
      const auto distance = [&](auto choice) { return std::abs(choice->first - layer.source); };
      while (std::next(nearest) != choices.end() &&
             distance(std::next(nearest)) < distance(nearest))
        ++nearest;
      scores[nearest->first] += layer.cycles + weights_.front() * layer.energy_pj;
    }
    for (const auto& [source, choice] : choices) {
      ScoredChoice& best = best_choices_[source];
      if (scores[source] < best.score) best = {choice, scores[source]};
    }
  }

  const Graph& unlowered_;
  const Pinned& pinned_;
  std::array<double, 2> weights_;
  Machine machine_;
  Catalogue catalogue_;
  KnownGroups known_groups_;
  std::vector<Candidate> candidates_;
  std::map<int64_t, ScoredChoice> best_choices_;  ///< By source.
  std::exception_ptr first_misfit_;
};

}  // namespace

std::vector<Candidate> search_candidates(const Graph& unlowered, Graph first,
                                         const std::vector<StrideChoices>& uniform,
                                         const Pinned& pinned, const Request& request) {
  CandidateSearch search(unlowered, pinned, request);
  search.add(uniform.front(), std::move(first));
  for (const StrideChoices& choices : std::span(uniform).subspan(1)) search.add(choices);
  const StrideChoices mix = search.best_mix();
  if (search.has_candidates() && std::ranges::count(uniform, mix) == 0) search.add(mix);
  return std::move(search).in_order();
}

}  // namespace stridesim::compiler
