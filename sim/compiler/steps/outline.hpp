#pragma once

#include <set>
#include <span>
#include <string>

#include "base/error.hpp"
#include "compiler/steps/work.hpp"
#include "isa/hardware/hardware.hpp"

// A graph as the steps that the hardware will run, before anything is decided: layouts are fixed,
// but not tiles, homes or addresses. Deciding and emitting both start from this.
namespace stridesim::compiler {

/// The bytes of a tensor, which its views share.
struct Storage {
  int64_t bytes = 0;
  bool may_keep = false;  ///< In SRAM. Inputs, constants and outputs are always in memory.
  bool may_roll = true;   ///< Through a rolling buffer.

  /// The room that it takes in the untransformed network; 0 if it is not there.
  int64_t source_bytes = 0;

  /// A tensor of its size that is read at the pace at which it is written, if there is one.
  StorageId in_step_with = kNoStorage;

  /// Writes a constant. Empty for anything else, and for weights that are yet to be packed.
  std::function<void(std::span<std::byte>)> fill;

  // In the order of Step::time. The parts of a Concat are written by several steps.
  int64_t first_write = kLargest;
  int64_t last_write = -1;
  int64_t last_use = -1;
};

/// How a group cuts a step into stripes.
enum class Striping {
  rows,      ///< Along the outermost axis of its result.
  matrices,  ///< Along the rows of one matrix after another.
  whole,
};

struct Step {
  Work work;
  StorageId result = kNoStorage;
  std::vector<StorageId> reads;  ///< In order, each once.
  std::vector<StorageId> frees;  ///< Those, or the result, if no later step reads them.

  /// A residual that the result may replace, element by element.
  StorageId may_overwrite = kNoStorage;

  schedule::Fetch fetch = schedule::Fetch::taps;  ///< For a Conv whose plan is not pinned.
  Striping striping = Striping::rows;

  int64_t time = 0;  ///< Rises from step to step.
  bool continues =
      false;  ///< An earlier step wrote another part of its result, and so gave it a home.
};

struct OutlineLayer {
  int64_t source = 0;
  std::string name;  ///< As schedule::Layer has it.
  std::optional<Lowering> lowering;
  std::vector<Step> steps;  ///< None if the layer only makes views.
  /// In a group that begins with this layer, so many steps run whole, before the stripes.
  std::size_t prologue = 0;
  std::size_t epilogue = 0;  ///< Likewise after them, in a group that ends with it.
};

struct Outline {
  std::vector<Storage> storages;
  std::vector<OutlineLayer> layers;
  std::vector<std::optional<View>> views;  ///< By value.
};

/// The network does not fit the hardware or its pins under these lowerings. It may under others.
struct Misfit : Error {
  using Error::Error;
};

/// A source node cannot be compiled.
struct NodeRefusal : Misfit {
  NodeRefusal(const graph::Graph& graph, int64_t node, const Error& why)
      : Misfit(graph.describe_source(node), why), source(node), cause(why) {}

  int64_t source;
  Error cause;  ///< Without the node's name.
};

/// The sources in `grouped` take a batch of matrix products as the groups of a Conv.
Outline outline_of(const graph::Graph& graph, const isa::Hardware& hardware,
                   const std::set<int64_t>& grouped = {});

/// The nodes of each source in turn.
std::vector<std::span<const graph::Node>> nodes_by_layer(const graph::Graph& graph);

/// The name that a schedule knows each source by.
std::vector<std::string> layer_names(const graph::Graph& graph);

}  // namespace stridesim::compiler
