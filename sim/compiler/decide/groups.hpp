#pragma once

#include <deque>
#include <unordered_map>

#include "compiler/cost/group_cost.hpp"
#include "compiler/decide/layer_spans.hpp"
#include "compiler/decide/plan_cache.hpp"

namespace stridesim::compiler {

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

/// Plans the groups of one outline.
class Groups {
 public:
  Groups(const Outline& outline, PlanCache& plan_cache, KnownGroups& known)
      : outline_(outline),
        plan_cache_(plan_cache),
        machine_(plan_cache.machine()),
        known_(known),
        spans_(outline, machine_) {}

  LayerSpans& spans() { return spans_; }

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

  Draft draft(LayerSpan layers, int64_t stripes, const KeptTensors& kept);
  void set_stripes(Draft& draft, int64_t stripes);
  Work stripe(const Draft& draft, std::size_t member);
  StripePlan plan_of(const Work& stripe, const Option& option) const;
  const StripePlan& choose(const Draft& draft, std::size_t member, int64_t budget_bytes);
  bool choose_plans(Draft& draft, int64_t room_bytes);
  GroupOption priced(Draft& draft);
  void add_steps(const Draft& draft, GroupOption& option) const;
  std::optional<GroupOption> search(LayerSpan layers, const KeptTensors& kept, int64_t room_bytes);

  const Outline& outline_;
  PlanCache& plan_cache_;
  const Machine& machine_;
  KnownGroups& known_;
  LayerSpans spans_;

  std::deque<Option> pinned_options_;
  std::deque<StripePlan> pinned_plans_;
  std::deque<GroupOption> pinned_groups_;
};

}  // namespace stridesim::compiler
