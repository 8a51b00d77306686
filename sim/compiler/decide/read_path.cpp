#include "compiler/decide/read_path.hpp"

#include <cmath>

#include "compiler/decide/groups.hpp"

namespace stridesim::compiler {
namespace {

class PathReader {
 public:
  PathReader(const Outline& outline, Estimated& result)
      : outline_(outline), result_(result), groups_(result.decision.schedule.groups) {}

  void add(const Choice& choice) {
    while (outline_.layers[layer_].steps.empty()) ++layer_;
    if (step_ == 0) groups_.emplace_back();
    if (choice.group != nullptr) return add_group(choice);
    schedule::Plan plan = *choice.plan;
    if (auto* conv = std::get_if<ConvPlan>(&plan)) conv->slots = choice.slots;
    const schedule::StepKind kind = kind_of(outline_.layers[layer_].steps[step_].work);
    add_step({kind, choice.home, plan, choice.split}, choice, 1, choice.done);
  }

 private:
  /// Its steps share its costs as they share its work.
  void add_group(const Choice& choice) {
    const GroupOption& option = *choice.group;
    groups_.back().stripes = option.stripes;
    const double cycles = choice.done - result_.cycles;
    for (std::size_t i = 0; i < option.steps.size(); ++i) {
      while (outline_.layers[layer_].steps.empty()) ++layer_;
      const double share = option.cost.shares[i];
      const GroupOption::Member& member = option.steps[i];
      add_step({member.kind, member.result, *member.plan}, choice, share,
               i + 1 == option.steps.size() ? choice.done : result_.cycles + share * cycles);
    }
  }

  void add_step(const schedule::Step& step, const Choice& choice, double share, double done) {
    const OutlineLayer& layer = outline_.layers[layer_];
    if (step_ == 0) {
      groups_.back().layers.push_back({layer.name, layer.lowering});
      result_.layers.push_back({layer.source, layer_, groups_.size() - 1});
    }
    groups_.back().layers.back().steps.push_back(step);

    const auto rounded = [](double cycles) { return std::llround(std::min(cycles, 0x1p62)); };
    result_.decision.forecasts.push_back(
        {rounded(done) - rounded(result_.cycles), choice.sram_bytes});
    LayerEstimate& estimate = result_.layers.back();
    estimate.cycles += done - result_.cycles;
    estimate.sure_cycles += share * choice.sure_cycles;
    estimate.energy_pj += share * choice.energy_pj;
    result_.cycles = done;
    result_.energy_pj += share * choice.energy_pj;

    if (++step_ < layer.steps.size()) return;
    ++layer_;
    step_ = 0;
  }

  const Outline& outline_;
  Estimated& result_;
  std::vector<schedule::Group>& groups_;
  std::size_t layer_ = 0;
  std::size_t step_ = 0;
};

}  // namespace

Estimated read_path(const std::vector<const Choice*>& choices, const Outline& outline) {
  Estimated result;
  PathReader reader(outline, result);
  for (const Choice* choice : choices) reader.add(*choice);
  return result;
}

}  // namespace stridesim::compiler
