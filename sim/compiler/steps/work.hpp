#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "compiler/steps/conv_problem.hpp"
#include "graph/graph.hpp"

// What a step computes, on views of its operands. Any operand may be in memory or in SRAM.
namespace stridesim::compiler {

/// Constant weights, which are packed to suit the tiles, and their room in memory.
struct PackedWeights {
  graph::Constant values;
  View room;
  int64_t first_column = 0;  ///< Of `values`, if the Conv has only some.
};

/// [output channel][channel][kd][kh][kw]. The matrices of a stack lie along kd.
using Weights = std::variant<View, PackedWeights>;

/// On the conv engine and the output stage.
struct ConvWork {
  ConvProblem problem;
  Weights weights;
};

/// On the vector unit. Inputs broadcast, and may be laid out unlike the output.
struct MapWork {
  graph::Elementwise step;
  std::vector<View> operands;  ///< The inputs, then the output.
};

/// On the vector unit, with the input padded and sliced as it is fetched.
struct PoolWork {
  graph::Pool pool;
  View input;
  View output;

  /// What the parts of a split window are folded in.
  ElementType partial_type() const {
    if (pool.quantized.fixed_point) return ElementType::int32;
    if (is_float(input.type) || pool.quantized.inputs[0]) return ElementType::fp32;
    return bytes_of(input.type) < bytes_of(ElementType::int32) ? ElementType::int32 : input.type;
  }
};

/// On the DMA and the slice and pad units: the taps of each window, side by side.
struct CopyWork {
  struct Piece {
    View input;
    View output;
  };

  std::vector<Piece> pieces;  ///< Each fills a part of the result.
  std::vector<Window> windows;
  float fill = 0;
  isa::Role role = isa::Role::input;
};

/// On the DMA: the positions along one axis of a table that a list of indices names.
struct LookupWork {
  std::size_t axis = 0;
  View table;
  View indices;
  View output;
};

/// On the DMA: stores rows in a table in memory, from a position along `axis` that is data.
struct OverwriteWork {
  std::size_t axis = 0;
  View rows;
  View start;
  View table;
  View output;  ///< The same view, since the other rows stay.
};

/// On the vector unit. A tile has whole rows.
struct SortWork {
  graph::Sort sort;
  View input;
  View output;
};

/// On the vector unit. A tile passes through all the filters while it is on chip.
struct ResampleWork {
  struct Stage {
    std::shared_ptr<const graph::Filter> filter;
    std::optional<View> weights;  ///< [output][tap].

    // The first taps of outputs that are n apart lie at most n · slope + jitter apart.
    double slope = 0;
    double jitter = 0;
  };

  std::vector<Stage> stages;
  graph::QuantizedOperands quantized;
  View input;
  View output;
  bool moves = false;  ///< It only picks pixels, and the DMA does that for the vector unit.
  bool skips = false;  ///< The first stage picks from its input, and leaves out whole memory lines.

  /// Whether the loads do the first stage, so as not to fetch what it leaves out.
  bool picks_in_loads() const { return skips && !input.in_sram(); }

  /// Of the sums, and of what one stage hands to the next.
  ElementType partial_type() const { return stages[0].weights ? ElementType::fp32 : input.type; }
};

using Work = std::variant<ConvWork, MapWork, PoolWork, CopyWork, LookupWork, OverwriteWork,
                          SortWork, ResampleWork>;

/// What does a step's work. Steps on different units can overlap.
enum class Worker { engine, vector, mover };
constexpr auto names_of(Worker /*tag*/) { return spelled("engine", "vector", "mover"); }

Worker worker_of(const Work& work);

schedule::StepKind kind_of(const Work& work);

void for_each_view(const Work& work, const std::function<void(const View&)>& visit);

/// All but those that it writes.
void for_each_input(const Work& work, const std::function<void(const View&)>& visit);

/// Lets `change` alter each view, in the order of `for_each_view`.
void update_views(Work& work, const std::function<void(View&)>& change);

/// The work once every storage has a place, which is asked for in the order of `for_each_view`. A
/// map's operands then have one rank.
Work placed(Work work, const std::function<Place(StorageId)>& place_of);

}  // namespace stridesim::compiler
