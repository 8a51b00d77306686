#pragma once

#include <map>

#include "compiler/cost/machine.hpp"
#include "compiler/steps/kept_tensors.hpp"
#include "compiler/steps/rounds.hpp"

namespace stridesim::compiler {

/// With fewer, the steps of a group would hardly overlap.
inline constexpr int64_t kFewestStripes = 3;

/// Neighbouring layers of an outline, by their positions in it.
struct LayerSpan {
  std::size_t first = 0;
  std::size_t last = 0;

  bool operator==(const LayerSpan&) const = default;
};

/// What is known of any span of an outline's layers before it is planned as a group.
class LayerSpans {
 public:
  LayerSpans(const Outline& outline, const Machine& machine);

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

  /// A hash that is equal for spans with the same groups.
  std::uint64_t content_of(LayerSpan layers, const KeptTensors& kept);
  const Cut& cut(std::size_t step);
  /// The most rows that a step of the first layer has. The stripes divide those evenly.
  int64_t leading_rows(LayerSpan layers);
  const Rounds& rounds_of(LayerSpan layers, int64_t stripes);

  // Steps are numbered from the start of the network.
  std::size_t first_step(LayerSpan layers) const { return starts_[layers.first].steps; }
  std::uint64_t form(std::size_t step) const { return forms_[step]; }
  int64_t weights_bytes(LayerSpan layers) const {
    return ends_[layers.last].weights_bytes - starts_[layers.first].weights_bytes;
  }

 private:
  /// The part of `content_of` that does not depend on the kept tensors.
  struct Content {
    LayerSpan layers;
    std::uint64_t hash = 0;
  };
  Content content_of(LayerSpan layers) const;

  const Outline& outline_;
  const Machine& machine_;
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

  std::optional<Content> last_content_;
  std::vector<std::optional<Cut>> cuts_;
  std::map<std::pair<std::size_t, int64_t>, Rounds> rounds_;  ///< By first layer and stripes.
};

}  // namespace stridesim::compiler
