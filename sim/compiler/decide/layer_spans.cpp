#include "compiler/decide/layer_spans.hpp"

#include <bit>

#include "compiler/cost/array_cost.hpp"
#include "compiler/decide/plan_cache.hpp"

namespace stridesim::compiler {
namespace {

// This keeps the search linear in the length of the network.
constexpr std::size_t kMostGroupSteps = 48;

double least_cycles_of(const Work& work, const isa::Hardware& hardware) {
  if (const auto* conv = std::get_if<ConvWork>(&work))
    return least_engine_cycles(conv->problem, hardware);
  int64_t elements = 0;
  if (const auto* map = std::get_if<MapWork>(&work))
    elements = element_count(map->operands.back().shape);
  if (const auto* pool = std::get_if<PoolWork>(&work))
    elements = saturating_mul(element_count(pool->output.shape),
                              element_count(kernel_of(pool->pool.windows)));
  return static_cast<double>(elements) / static_cast<double>(hardware.vector_lanes);
}

int64_t weights_bytes_of(const Work& work) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return 0;
  const ConvProblem& problem = conv->problem;
  return (problem.is_stack ? 1 : problem.groups) * problem.filters * problem.channels *
         problem.taps() * bytes_of(problem.weight_type);
}

double least_pj_of(const Work& work, const Machine& machine) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return 0;
  const ConvProblem& problem = conv->problem;
  return arithmetic_pj(problem, machine) +
         array_cost(problem, band_tile(problem, problem.outputs), machine).pj +
         as_real(weights_bytes_of(work)) / problem.coding.compression *
             machine.prices.dram.read_pj_per_byte;
}

/// Storages are numbered in order, so their distances from the result tell who reads what.
std::uint64_t wiring_of(const Step& step, const Outline& outline) {
  const Storage& result = outline.storages[step.result];
  std::uint64_t hash = mixed(mixed(result.bytes, step.continues ? 1 : 0), result.may_roll ? 1 : 0);
  for_each_view(step.work, [&](const View& view) {
    hash = mixed(mixed(hash, view.storage - step.result), view.address);
  });
  return hash;
}

/// Whether a layer begins with a map that frees more than it makes, as the product of a SiLU does.
/// A group would then do better to begin or end after it than before.
bool shrinks(const OutlineLayer& layer, const Outline& outline) {
  if (layer.steps.empty() || layer.prologue > 0 ||
      !std::holds_alternative<MapWork>(layer.steps.front().work))
    return false;
  const Step& map = layer.steps.front();
  int64_t freed_bytes = 0;
  for (const StorageId id : map.frees) {
    if (outline.storages[id].may_keep) freed_bytes += outline.storages[id].bytes;
  }
  return freed_bytes >= 2 * outline.storages[map.result].bytes;
}

/// Whether each layer passes something on to a later one of them.
bool hang_together(std::span<const Step* const> steps) {
  for (std::size_t reached = steps.size() - 1, reader = reached; reached > 0; --reader) {
    if (reader < reached) return false;
    for (std::size_t writer = 0; writer < reached; ++writer) {
      const StorageId id = steps[writer]->result;
      if (id == steps[reader]->result || std::ranges::binary_search(steps[reader]->reads, id))
        reached = writer;
    }
  }
  return true;
}

}  // namespace

LayerSpans::LayerSpans(const Outline& outline, const Machine& machine)
    : outline_(outline), machine_(machine), is_poor_cut_(outline.layers.size() + 1) {
  Sums sums;
  for (const OutlineLayer& layer : outline.layers) {
    is_poor_cut_[starts_.size()] = shrinks(layer, outline);
    const std::size_t first = sums.steps;
    starts_.push_back(sums);
    ends_.push_back(sums);
    for (const Step& step : layer.steps) {
      steps_.push_back(&step);
      forms_.push_back(
          mixed(form_of(step.work, step.fetch), static_cast<std::uint64_t>(step.striping)));
      wirings_.push_back(mixed(forms_.back(), wiring_of(step, outline)));
      sums.energy_pj += least_pj_of(step.work, machine_);
      sums.weights_bytes += weights_bytes_of(step.work);
      sums.cycles[worker_of(step.work)] += least_cycles_of(step.work, machine_.hardware);
      if (++sums.steps == first + layer.prologue) starts_.back() = sums;
      if (sums.steps == first + layer.steps.size() - layer.epilogue) ends_.back() = sums;
    }
  }
  cuts_.resize(steps_.size());
}

std::span<const Step* const> LayerSpans::steps_of(LayerSpan layers) const {
  return std::span(steps_).first(ends_[layers.last].steps).subspan(starts_[layers.first].steps);
}

bool LayerSpans::is_too_long(LayerSpan layers) const {
  const Sums& from = starts_[layers.first];
  const Sums& to = ends_[layers.last];
  return to.steps - from.steps > kMostGroupSteps ||
         to.weights_bytes - from.weights_bytes >= machine_.hardware.sram_bytes;
}

double LayerSpans::least_cycles(LayerSpan layers) {
  const Sums& from = starts_[layers.first];
  const Sums& to = ends_[layers.last];
  if (is_poor_cut_[layers.first] || is_poor_cut_[layers.last + 1] || to.steps - from.steps < 2 ||
      leading_rows(layers) < kFewestStripes || cut(to.steps - 1).rows() == 1 ||
      !hang_together(steps_of(layers)))
    return kForever;
  return std::max(to.cycles[Worker::engine] - from.cycles[Worker::engine],
                  to.cycles[Worker::vector] - from.cycles[Worker::vector]);
}

double LayerSpans::least_energy_pj(LayerSpan layers) const {
  return ends_[layers.last].energy_pj - starts_[layers.first].energy_pj;
}

void LayerSpans::forget_start(std::size_t layer) {
  rounds_.erase(rounds_.lower_bound({layer, 0}), rounds_.lower_bound({layer + 1, 0}));
}

LayerSpans::Content LayerSpans::content_of(LayerSpan layers) const {
  const std::span<const Step* const> steps = steps_of(layers);
  const std::size_t first = starts_[layers.first].steps;
  std::uint64_t hash = ends_[layers.first].steps - first;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Storage& result = outline_.storages[steps[i]->result];
    std::uint64_t facts = steps[i]->result - steps.front()->result;
    const auto note = [&](bool fact) { facts = std::rotl(facts, 1) ^ (fact ? 1 : 0); };
    note(is_inside(result, *steps.front(), *steps.back()));
    note(result.last_write <= steps.back()->time);
    hash = mixed(hash + wirings_[first + i], facts);
  }
  return {layers, hash};
}

std::uint64_t LayerSpans::content_of(LayerSpan layers, const KeptTensors& kept) {
  if (!last_content_ || last_content_->layers != layers) last_content_ = content_of(layers);
  const std::span<const Step* const> steps = steps_of(layers);
  std::uint64_t hash = last_content_->hash;
  kept.for_each([&](StorageId id) {
    const auto uses = [id](const Step* step) {
      return step->result == id || std::ranges::find(step->reads, id) != step->reads.end();
    };
    if (std::ranges::any_of(steps, uses))
      hash += mixed(last_content_->hash, id - steps.front()->result);
  });
  return hash;
}

const Cut& LayerSpans::cut(std::size_t step) {
  std::optional<Cut>& known = cuts_[step];
  if (!known) known = cut_of(*steps_[step]);
  return *known;
}

int64_t LayerSpans::leading_rows(LayerSpan layers) {
  int64_t rows = 1;
  for (std::size_t step = starts_[layers.first].steps; step < ends_[layers.first].steps; ++step)
    rows = std::max(rows, cut(step).rows());
  return rows;
}

const Rounds& LayerSpans::rounds_of(LayerSpan layers, int64_t stripes) {
  Rounds& rounds =
      rounds_.try_emplace({layers.first, stripes}, outline_.storages, stripes).first->second;
  for (std::size_t step = starts_[layers.first].steps + rounds.steps();
       step < ends_[layers.last].steps; ++step)
    rounds.add(*steps_[step], cut(step));
  return rounds;
}

}  // namespace stridesim::compiler
