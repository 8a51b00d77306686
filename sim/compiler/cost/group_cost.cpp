#include "compiler/cost/group_cost.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace stridesim::compiler {
namespace {

// The units wait for each other's buffers and ports, so the second busiest is not hidden wholly:
// this share of its time shows when it is as busy as the first.
constexpr double kFriction = 0.1;

// A long transfer shares the memory with the engine's tiles, so they lose this share of its time.
constexpr double kBurstShare = 0.5;

constexpr std::size_t kMemoryLoad = kCount<Worker>;
constexpr std::size_t kStoreLoad = kMemoryLoad + 1;
constexpr std::size_t kPortLoad = kStoreLoad + 1;

/// The time for which each unit, the memory, the store queue and the SRAM are busy in one round.
using Loads = std::array<double, kPortLoad + 1>;

double pace_of(Loads loads) {
  // Stores count in both, so those two do not hinder each other.
  loads[kMemoryLoad] = std::max(loads[kMemoryLoad], std::exchange(loads[kStoreLoad], 0));
  const double port_cycles = std::exchange(loads[kPortLoad], 0);
  double first = 0;
  double second = 0;
  for (const double load : loads) {
    second = std::max(second, std::min(first, load));
    first = std::max(first, load);
  }
  if (first == 0) return 0;
  return std::max(first + kFriction * second * std::pow(second / first, 2), port_cycles);
}

/// The time of a group's rounds, each as long as its busiest unit takes.
class RoundClock {
 public:
  explicit RoundClock(std::size_t steps) { changes_.reserve(2 * steps); }

  /// Spreads a step's loads evenly over its rounds.
  void add(Range rounds, const Loads& loads) {
    change_at(rounds.first, loads, 1 / as_real(rounds.count));
    change_at(rounds.end(), loads, -1 / as_real(rounds.count));
  }

  /// After the last `add`.
  void settle() {
    Loads loads{};
    for (std::size_t i = 0; i + 1 < changes_.size(); ++i) {
      std::ranges::transform(loads, changes_[i].loads, loads.begin(), std::plus{});
      changes_[i + 1].time =
          changes_[i].time + as_real(changes_[i + 1].round - changes_[i].round) * pace_of(loads);
    }
  }

  /// For the first round of a step, or that after its last.
  double start_of(int64_t round) const {
    return std::ranges::lower_bound(changes_, round, {}, &Change::round)->time;
  }
  double end() const { return changes_.back().time; }

 private:
  /// From this round on, the loads are greater by so much.
  struct Change {
    int64_t round = 0;
    Loads loads{};
    double time = 0;
  };

  void change_at(int64_t round, const Loads& loads, double times) {
    auto change = std::ranges::lower_bound(changes_, round, {}, &Change::round);
    if (change == changes_.end() || change->round != round)
      change = changes_.insert(change, {round});
    for (std::size_t i = 0; i < loads.size(); ++i) change->loads[i] += times * loads[i];
  }

  std::vector<Change> changes_;
};

/// A unit's time for one stripe, after `before`. Between two of the member's stripes the unit works
/// for `other_cycles`.
double stripe_cycles(const MemberCost& member, const StepCost* before, double other_cycles) {
  const StepCost& stripe = *member.stripe;
  // The unit idles until the first tile has its input. A lone tile has but one slot for that.
  double idle_cycles = 0;
  if (stripe.worker == Worker::engine && stripe.writing.tiles() == 1)
    idle_cycles = stripe.first_input_cycles - other_cycles;
  if (member.reads_latest && before != nullptr) {
    const double slack = before->writing.left_after(stripe.need) * before->busy_cycles;
    idle_cycles = std::max(idle_cycles, before->tail_cycles + stripe.first_input_cycles - slack);
  }
  return stripe.timing.unit_to_unit + std::max(0.0, idle_cycles);
}

/// The engine's tiles come through the move queue or from the memory, and wait there behind the
/// long transfers of other steps. All times are sums over the rounds.
class Backlog {
 public:
  /// For how long the engine waits before a member, which must be the next of a round.
  double wait_before(const MemberCost& member) {
    const double wait = member.stripe->worker == Worker::engine ? run_on_engine(member) : 0;
    if (member.stripe->worker == Worker::mover) add_copy(member);
    // A rolling buffer's rows are stored all at once, and only when they are made.
    if (member.ring_store.cycles > 0)
      memory_cycles_ = std::max(memory_cycles_, 0.0) + member.ring_store.cycles;
    return wait;
  }

 private:
  void add_copy(const MemberCost& member) {
    const StepCost& stripe = *member.stripe;
    if (member.streams) {
      memory_cycles_ += member.stripes * stripe.timing.memory_to_memory;
      // The pieces that it moves share rows with those that it loads, and so follow them.
      if (stripe.writing.passes > 1) move_cycles_ = std::max(move_cycles_, memory_cycles_);
    }
    move_cycles_ += member.stripes * stripe.busy_cycles;
  }

  double run_on_engine(const MemberCost& member) {
    const StepCost& stripe = *member.stripe;
    const double cycles = member.stripes * stripe.busy_cycles;
    const auto wait_for = [&](double& backlog, bool is_needed) {
      const double wait = is_needed ? std::max(backlog, 0.0) : 0;
      // A queue that it needs is free again when it begins its last tile.
      backlog = is_needed ? -cycles / stripe.writing.tiles() : backlog - cycles;
      return wait;
    };
    return wait_for(move_cycles_, stripe.first_input_cycles > 0 && !stripe.loads_input) +
           kBurstShare * wait_for(memory_cycles_, member.streams);
  }

  // Negative while the engine has work for which it does not need them.
  double move_cycles_ = 0;
  double memory_cycles_ = 0;
};

class GroupEstimate {
 public:
  GroupEstimate(std::span<const MemberCost> members, const Machine& machine)
      : members_(members), machine_(machine), clock_(members.size()) {
    unit_cycles_.reserve(members.size());
    // A round inherits the backlog of the round before.
    for (const MemberCost& member : members) {
      busy_[member.stripe->worker] += member.stripes * member.stripe->busy_cycles;
      if (member.stripe->worker == Worker::engine)
        engine_port_cycles_ += member.stripes * member.stripe->port_cycles;
      backlog_.wait_before(member);
    }
    PerEnum<Worker, const StepCost*> latest{};
    for (const MemberCost& member : members)
      add(member, std::exchange(latest[member.stripe->worker], member.stripe));
    clock_.settle();
    if (weights_bytes_ > 0)
      weights_ = weights_load_cost(
          weights_bytes_, {as_real(weights_bytes_) / stored_weights_bytes_, expansion_rate_},
          machine);
  }

  std::vector<double> shares() const {
    std::vector<double> shares = unit_cycles_;
    const double all = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= all;
    return shares;
  }

  StepCost as_step(int64_t buffer_bytes) const {
    const MemberCost& first = members_.front();
    const MemberCost& last = members_.back();
    const double cycles = clock_.end();
    const double first_input =
        first.streams || !first.stripe->loads_input ? first.stripe->first_input_cycles : 0;
    return {
        .worker =
            std::ranges::max(all_of<Worker>(), {}, [&](Worker worker) { return busy_[worker]; }),
        .timing = {cycles, wait_for_weights() + machine_.latency_cycles + first_input + cycles,
                   end_of_streams(), weights_.cycles + memory_cycles_},
        .busy_cycles = cycles,
        .sure_cycles = sure_cycles_,
        .tail_cycles = last.stripe->tail_cycles +
                       (last.ring_store.cycles > 0 ? memory_cycles_ / last.stripes : 0),
        .stores =
            std::ranges::any_of(members_, [](const MemberCost& each) { return each.stores(); }),
        .loads_input = std::ranges::any_of(
            members_,
            [](const MemberCost& each) { return each.streams && each.stripe->loads_input; }),
        .before_input_cycles = load_cycles(first.weights_bytes),
        .first_input_cycles = first_input,
        .after_input_cycles = cycles + first_input,
        .need = {first.stripe->need.rows / first.stripes},
        .last_share = 1 - clock_.start_of(first.rounds.end()) / cycles * (1 - 1 / first.stripes),
        .writing = {.parts = last.stripes},
        .load_cycles_per_byte = load_cycles(1),
        .buffer_bytes = buffer_bytes,
        .slot_bytes = std::ranges::max(members_, {}, &MemberCost::slot_bytes).slot_bytes,
        .unloaded_bytes = buffer_bytes - weights_bytes_,
        .busy_bytes = buffer_bytes,
        .charge = charge_ + charge_for(0, weights_, 0, machine_)};
  }

 private:
  void add(const MemberCost& member, const StepCost* before) {
    const StepCost& stripe = *member.stripe;
    const TransferCost& store = member.ring_store;
    const double other_cycles = busy_[stripe.worker] / member.stripes - stripe.busy_cycles;
    const TransferCost reloads = reloads_of(member);
    const double unit =
        unit_cycles_.emplace_back(member.stripes * stripe_cycles(member, before, other_cycles) +
                                  reloads.cycles + backlog_.wait_before(member));
    const double memory = (member.streams ? member.stripes : 1) * stripe.timing.memory_to_memory +
                          store.bus_cycles + reloads.bus_cycles;
    Loads loads{};
    loads.at(static_cast<std::size_t>(stripe.worker)) = unit;
    if (stripe.worker == Worker::mover)
      loads[static_cast<std::size_t>(Worker::engine)] = member.stripes * starved_cycles(stripe);
    loads[kMemoryLoad] = memory;
    loads[kStoreLoad] = member.stripes * stripe.store_cycles + store.cycles;
    loads[kPortLoad] = member.stripes * stripe.port_cycles;
    clock_.add(member.rounds, loads);
    sure_cycles_ += member.stripes * stripe.sure_cycles;
    memory_cycles_ += memory;
    weights_bytes_ += member.weights_bytes;
    stored_weights_bytes_ +=
        static_cast<double>(member.weights_bytes) / member.expansion.compression;
    expansion_rate_ = std::min(expansion_rate_, member.expansion.bytes_per_cycle);
    charge_ =
        charge_ + stripe.charge * member.stripes + charge_for(0, store + reloads, 0, machine_);
  }

  /// The weights of the next matrix take the slots of the last, so the engine waits for them.
  TransferCost reloads_of(const MemberCost& member) const {
    if (member.weight_loads == 1) return {};
    TransferCost load = weights_load_cost(member.weights_bytes, member.expansion, machine_);
    load.cycles += machine_.latency_cycles;
    return load * (member.weight_loads - 1);
  }

  /// A move comes first at the SRAM's ports, so the engine slows if the two need more than all.
  double starved_cycles(const StepCost& move) const {
    if (engine_port_cycles_ == 0) return 0;
    const double ports_left = 1 - std::min(1.0, move.port_cycles / move.busy_cycles);
    const double speed = std::min(1.0, ports_left * busy_[Worker::engine] / engine_port_cycles_);
    return (1 - speed) * move.busy_cycles;
  }

  double load_cycles(int64_t weights_bytes) const {
    return weights_.cycles * static_cast<double>(weights_bytes) /
           std::max(1.0, static_cast<double>(weights_bytes_));
  }

  /// If none were loaded early. They come in order, in the time that the streams leave.
  double wait_for_weights() const {
    const double idle_share = std::max(0.0, 1 - memory_cycles_ / clock_.end());
    double wait = 0;
    int64_t bytes = 0;
    for (const MemberCost& member : members_) {
      bytes += member.weights_bytes;
      wait = std::max(wait, load_cycles(bytes) - idle_share * clock_.start_of(member.rounds.first));
    }
    return wait;
  }

  /// Until then, later loads queue behind the group's.
  double end_of_streams() const {
    double end = -kForever;
    for (const MemberCost& member : members_) {
      if (!member.streams && !member.stores()) continue;
      end = std::max(end, clock_.start_of(member.rounds.end()) *
                              (member.stores() ? 1 : 1 - 1 / member.stripes));
    }
    return end;
  }

  std::span<const MemberCost> members_;
  const Machine& machine_;
  RoundClock clock_;
  Backlog backlog_;
  std::vector<double> unit_cycles_;  ///< By member.
  PerEnum<Worker, double> busy_;
  double memory_cycles_ = 0;
  double engine_port_cycles_ = 0;
  double sure_cycles_ = 0;
  Charge charge_;
  int64_t weights_bytes_ = 0;
  double stored_weights_bytes_ = 0;
  double expansion_rate_ = kForever;
  TransferCost weights_;
};

}  // namespace

GroupCost group_cost(std::span<const MemberCost> members, int64_t buffer_bytes,
                     const Machine& machine) {
  const GroupEstimate estimate(members, machine);
  return {estimate.as_step(buffer_bytes), estimate.shares()};
}

}  // namespace stridesim::compiler
