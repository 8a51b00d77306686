#pragma once

#include <map>

#include "compiler/decide/front.hpp"
#include "compiler/steps/shares.hpp"

// Holding the compiler to what a user fixed.
namespace stridesim::compiler {

/// A user's pins, by the layers of one network.
class Pinned {
 public:
  Pinned() = default;

  /// Refuses a pin of a layer that the network does not have.
  Pinned(const schedule::Pins& pins, const graph::Graph& graph);

  /// Null for a source node that is left to the compiler.
  const schedule::Layer* layer(int64_t source) const;

  /// Null unless it is pinned in a group with several stripes.
  const schedule::Group* group(int64_t source) const;

  /// The sources whose pinned steps on the engine are all of the kind `conv`.
  std::set<int64_t> with_conv_steps() const;

  /// Refuses a pinned layer, naming the file and the layer.
  [[noreturn]] void refuse(int64_t source, const Error& reason) const;

 private:
  std::string origin_;
  std::map<int64_t, const schedule::Layer*> layers_;  ///< By source.
  std::map<int64_t, const schedule::Group*> groups_;
};

/// Why `steps` are not those of the layer, if they are not.
std::optional<Error> steps_differ(const std::vector<schedule::Step>& steps,
                                  const OutlineLayer& layer);

/// The position of the last layer of a group whose first is at `first`. Refuses a group that the
/// hardware cannot run, or whose layers do not follow one another.
std::size_t last_of_pinned_group(const schedule::Group& pin, const Outline& outline,
                                 std::size_t first, const isa::Hardware& hardware);

/// The tensors on chip before a pinned group, and those of its results that the pin keeps there.
KeptTensors with_pinned_results(const schedule::Group& pin, std::size_t prologue,
                                std::span<const Step* const> steps, KeptTensors kept,
                                const Outline& outline, const isa::Hardware& hardware);

/// Whether the hardware can run layers in stripes.
bool runs_groups(const isa::Hardware& hardware);

/// Refuses a home that the step's result cannot have, with these tensors on chip before it.
void require_home(schedule::Home home, const Step& step, const KeptTensors& kept,
                  const Outline& outline, const isa::Hardware& hardware);

/// Why a step cannot be split so, with these tensors on chip before it; null if it can.
const char* split_refusal(const Step& step, schedule::CoreSplit split, const KeptTensors& kept,
                          AllShares& shares);

/// Whether the result of a step that is split so can stay in SRAM.
bool may_keep_under(const Step& step, schedule::CoreSplit split, AllShares& shares);

/// Refuses a pinned split that the step or the hardware cannot take.
void require_split(const schedule::Step& pin, const Step& step, const KeptTensors& kept,
                   AllShares& shares, const isa::Hardware& hardware);

/// The pinned plan for a step whose operands have their homes. Refuses one that the step or the
/// hardware cannot take, whatever the room in the SRAM.
Option pinned_option(const Work& work, const schedule::Plan& plan, const Machine& machine);

}  // namespace stridesim::compiler
