#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "compiler/cost/group_cost.hpp"
#include "compiler/decide/catalogue.hpp"
#include "compiler/steps/rounds.hpp"

namespace stridesim::compiler {

/// Neighbouring layers of an outline, by their positions in it.
struct LayerSpan {
  std::size_t first = 0;
  std::size_t last = 0;

  bool operator==(const LayerSpan&) const = default;
};

/// One way to run some layers in stripes.
struct GroupOption {
  struct Member {
    schedule::StepKind kind = schedule::StepKind::conv;
    schedule::Home result = schedule::Home::memory;
    const schedule::Plan* plan = nullptr;
  };

  int64_t stripes = 1;
  std::vector<Member> steps;
  int64_t bytes = 0;  ///< Of its weights, slots and rolling buffers.
  GroupCost cost;
};

/// What is known of groups on one hardware, by hashes of their content. So repeated blocks share a
/// search, and so do the outlines of one network under different lowerings.
struct KnownGroups {
  /// A step's plan for its stripes.
  struct StripePlan {
    schedule::Plan plan;
    const StepCost* cost = nullptr;  ///< Null if there is no plan.
    int64_t bytes = 0;
    int64_t weights_bytes = 0;  ///< Among those.
    int64_t slot_bytes = 0;     ///< Of one tile of weights.
    Expansion expansion;
  };

  struct Best {
    int64_t room_bytes = 0;
    std::optional<GroupOption> option;
  };

  std::unordered_map<std::uint64_t, StripePlan> plans;
  std::unordered_map<std::uint64_t, std::list<Best>> best;
};

/// The tensors that may be on chip during a group: those `before` it, and with them the last or all
/// of those that it passes on.
std::vector<KeptTensors> with_results(std::span<const Step* const> steps, const KeptTensors& before,
                                      const Outline& outline);

/// The groups of one outline.
class Groups {
 public:
  Groups(const Outline& outline, Catalogue& catalogue, KnownGroups& known);

  /// Without the prologue of the first, and the epilogue of the last.
  std::span<const Step* const> steps_of(LayerSpan layers) const;

  /// Whether neither these layers nor any more can be a group: they are too many, or their weights
  /// do not fit.
  bool is_too_long(LayerSpan layers) const;

  /// No group of these layers is faster. It is kForever if they do not hang together.
  double least_cycles(LayerSpan layers);

  /// Nor does any take less energy.
  double least_energy_pj(LayerSpan layers) const;

  /// Frees what was worked out for the groups that begin with this layer.
  void forget_start(std::size_t layer);

  /// The fastest that fits, with these tensors on chip throughout; null if none does.
  const GroupOption* best(LayerSpan layers, const KeptTensors& kept, int64_t room_bytes);

  /// Refuses plans that do not suit their stripes, whatever the room.
  const GroupOption& pinned(LayerSpan layers, const schedule::Group& pin, const KeptTensors& kept);

 private:
  using StripePlan = KnownGroups::StripePlan;

  /// A group that is being planned.
  struct Draft {
    LayerSpan layers;
    std::vector<StorageId> on_chip;  ///< In order.

    // By member.
    std::vector<schedule::Home> homes;
    std::vector<std::uint64_t> placed_forms;
    std::vector<const StripePlan*> plans;
    std::vector<MemberCost> costs;

    const Rounds* rounds = nullptr;
    int64_t ring_bytes = 0;
  };

  std::uint64_t content_of(LayerSpan layers, const KeptTensors& kept) const;
  const Cut& cut(std::size_t step);
  /// The most rows that a step of the first layer has. The stripes divide those evenly.
  int64_t leading_rows(LayerSpan layers);
  const Rounds& rounds_of(LayerSpan layers, int64_t stripes);
  Draft draft(LayerSpan layers, int64_t stripes, const KeptTensors& kept);
  void set_stripes(Draft& draft, int64_t stripes);
  Work stripe(const Draft& draft, std::size_t member);
  StripePlan plan_of(const Work& stripe, const Option& option) const;
  const StripePlan& choose(const Draft& draft, std::size_t member, int64_t budget_bytes);
  bool choose_plans(Draft& draft, int64_t room_bytes);
  GroupOption priced(Draft& draft) const;
  void add_steps(const Draft& draft, GroupOption& option) const;
  std::optional<GroupOption> search(LayerSpan layers, const KeptTensors& kept, int64_t room_bytes);

  const Outline& outline_;
  Catalogue& catalogue_;
  const Machine& machine_;
  KnownGroups& known_;

  std::vector<const Step*> steps_;
  std::vector<std::uint64_t> forms_;    ///< By step.
  std::vector<std::uint64_t> wirings_;  ///< By step: its form, and where its operands lie.
  /// Over the steps from the start of the network.
  struct Sums {
    std::size_t steps = 0;
    int64_t weights_bytes = 0;
    PerEnum<Worker, double> cycles;
    double energy_pj = 0;
  };
  std::vector<Sums> starts_;       ///< By layer: up to the end of its prologue.
  std::vector<Sums> ends_;         ///< By layer: up to its epilogue.
  std::vector<bool> is_poor_cut_;  ///< By layer: no group begins or ends just before that layer.

  std::vector<std::optional<Cut>> cuts_;
  std::map<std::pair<std::size_t, int64_t>, Rounds> rounds_;  ///< By first layer and stripes.
  std::deque<Option> pinned_options_;
  std::deque<StripePlan> pinned_plans_;
  std::deque<GroupOption> pinned_groups_;
};

}  // namespace stridesim::compiler
