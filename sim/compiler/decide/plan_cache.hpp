#pragma once

#include <list>
#include <unordered_map>

#include "compiler/decide/front.hpp"
#include "compiler/steps/kept_tensors.hpp"
#include "compiler/steps/shares.hpp"

namespace stridesim::compiler {

/// A hash of all that a step's plans and their costs depend on, but for its operands' homes.
std::uint64_t form_of(const Work& work, schedule::Fetch fetch);

/// A hash of `hash` and then `number`.
constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t number) {
  constexpr std::uint64_t kOddConstant = 0x9e3779b97f4a7c15;
  hash = (hash ^ number) * kOddConstant;
  return ((hash ^ (hash >> 32)) * kOddConstant ^ (hash >> 29)) + 1;
}

/// The fronts of steps on one hardware. Networks repeat their layers, so equal steps share a
/// search.
class PlanCache {
 public:
  explicit PlanCache(const Machine& machine) : machine_(machine) {}

  /// For when these tensors, and no others, are on chip and leave `room_bytes`. `form` is the
  /// step's.
  const Front& front(const Step& step, std::uint64_t form, const KeptTensors& kept,
                     int64_t room_bytes);

  /// The same for the first core's share of the step.
  const Front& front(const Step& step, std::uint64_t form, const KeptTensors& kept,
                     int64_t room_bytes, Shares& shares, schedule::SplitBy by);

  /// For work whose operands have their homes already.
  const Front& front(const Work& placed, schedule::Fetch fetch, int64_t room_bytes);

  const Machine& machine() const { return machine_; }

 private:
  const Machine& machine_;
  std::unordered_map<std::uint64_t, std::list<Front>> fronts_;  ///< By form and homes.
};

/// The work with each operand in its home, at no particular address.
Work with_homes(const Work& work, const KeptTensors& kept);

}  // namespace stridesim::compiler
