#include "compiler/steps/stacks.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace stridesim::compiler {
namespace {

template <class Items>
bool are_equal(const Items& items) {
  return std::ranges::adjacent_find(items, std::not_equal_to{}) == items.end();
}

/// The matrices lie along the batch axis, and their rows along the depth.
View as_pixels(View view) {
  view.shape.insert(view.shape.begin() + 2, 2, 1);
  view.pitches.insert(view.pitches.begin() + 2, 2, view.pitches[1]);
  return view;
}

const ConvProblem* stack_in(const Step& step) {
  const auto* conv = std::get_if<ConvWork>(&step.work);
  return conv != nullptr && conv->problem.is_stack ? &conv->problem : nullptr;
}

bool is_row_wise(const Step& step) {
  return std::holds_alternative<MapWork>(step.work) || std::holds_alternative<PoolWork>(step.work);
}

template <class Predicate>
bool reads_any(const Step& step, Predicate holds) {
  bool found = false;
  for_each_input(step.work, [&](const View& view) { found = found || holds(view.storage); });
  return found;
}

std::vector<Step*> steps_in(Outline& outline) {
  std::vector<Step*> steps;
  for (OutlineLayer& layer : outline.layers) {
    for (Step& step : layer.steps) steps.push_back(&step);
  }
  return steps;
}

/// By storage: whether it is on the way from one stack's result, matrix after matrix, to the input
/// of another.
std::vector<bool> find_scores(Outline& outline) {
  const std::vector<Step*> steps = steps_in(outline);
  std::vector<bool> feeds_stack(outline.storages.size());
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (const ConvProblem* stack = stack_in(**step)) feeds_stack[stack->input.storage] = true;
    if (!is_row_wise(**step) || !feeds_stack[(*step)->result]) continue;
    for_each_input((*step)->work, [&](const View& view) { feeds_stack[view.storage] = true; });
  }
  std::vector<bool> is_score(feeds_stack.size());
  for (const Step* step : steps) {
    const ConvProblem* stack = stack_in(*step);
    const bool is_made_of_scores =
        stack != nullptr
            ? stack->filters > stack->channels
            : is_row_wise(*step) && reads_any(*step, [&](StorageId id) { return is_score[id]; });
    if (is_made_of_scores && feeds_stack[step->result]) is_score[step->result] = true;
  }
  return is_score;
}

/// Moves the steps that need no scores in front of the stack that makes them.
void hoist_prologue(OutlineLayer& layer, const std::vector<bool>& is_score) {
  const auto starts_chain = [&](const Step& step) {
    return stack_in(step) != nullptr && is_score[step.result];
  };
  if (std::ranges::none_of(layer.steps, starts_chain)) return;
  std::set<StorageId> later;
  std::vector<Step> rest;
  for (Step& step : std::exchange(layer.steps, {})) {
    const bool stays =
        is_score[step.result] || reads_any(step, [&](StorageId id) { return later.contains(id); });
    if (stays) later.insert(step.result);
    (stays ? rest : layer.steps).push_back(std::move(step));
  }
  layer.prologue = layer.steps.size();
  std::ranges::move(rest, std::back_inserter(layer.steps));
}

}  // namespace

bool suits_stack(const graph::Node& node, const graph::Graph& graph,
                 const isa::Hardware& hardware) {
  const auto* conv = std::get_if<graph::Conv>(&node.primitive);
  if (conv == nullptr || !conv->windows.empty()) return false;
  const graph::Value& weights = graph.values[node.inputs[graph::Conv::kWeights]];
  const bool share_array = conv->groups > 1 && hardware.conv_group_packing &&
                           2 * weights.shape[1] <= hardware.conv_rows &&
                           2 * weights.shape[0] / conv->groups <= hardware.conv_cols;
  return !weights.constant && !share_array && !hardware.conv_wait_for_input &&
         node.inputs[graph::Conv::kBias] == graph::kNoValue &&
         node.inputs[graph::Conv::kResidual] == graph::kNoValue;
}

bool is_better_transposed(const View& weights, int64_t rows, const graph::IntegerConv& integer) {
  const int64_t columns = weights.shape[1];
  const int64_t depth = weights.shape[2];
  // The rows and the result are then transposed instead.
  return !weights.is_packed_along(1) && weights.is_packed_along(2) &&
         2 * rows * (columns + depth) <= columns * depth && are_equal(integer.scales) &&
         are_equal(integer.multipliers) && are_equal(integer.weight_zero_points);
}

graph::IntegerConv exchanged(graph::IntegerConv integer, int64_t columns) {
  std::vector<int64_t>& zero_points = integer.weight_zero_points;
  const int64_t of_input =
      std::exchange(integer.input_zero_point, zero_points.empty() ? 0 : zero_points[0]);
  zero_points.assign(of_input == 0 ? 0 : columns, of_input);
  if (!integer.scales.empty()) integer.scales.resize(columns, float{integer.scales[0]});
  if (!integer.multipliers.empty())
    integer.multipliers.resize(columns, Multiplier{integer.multipliers[0]});
  return integer;
}

ConvWork stack_of(const View& input, const View& weights, const View& output,
                  const graph::Conv& conv) {
  return {{.input = as_pixels(input),
           .output = as_pixels(output),
           .weight_type = weights.type,
           .outputs = {1, input.shape[1], 1, 1},
           .groups = input.shape[0],
           .channels = input.shape[2],
           .filters = weights.shape[1],
           .is_stack = true,
           .input_zero_point = conv.integer.input_zero_point,
           .output_zero_point = conv.integer.output_zero_point,
           .clamp = conv.clamp},
          as_pixels(weights).transposed({1, kChannelAxis, 0, 2, 3})};
}

void arrange_chains(Outline& outline) {
  const std::vector<bool> is_score = find_scores(outline);
  const auto is_on_chain = [&](const Step& step) {
    const ConvProblem* stack = stack_in(step);
    return is_score[step.result] || (stack != nullptr && is_score[stack->input.storage]);
  };
  for (OutlineLayer& layer : outline.layers) {
    hoist_prologue(layer, is_score);
    const auto last = std::find_if(layer.steps.rbegin(), layer.steps.rend(), is_on_chain);
    if (last != layer.steps.rend()) layer.epilogue = last - layer.steps.rbegin();
  }

  // Whatever else runs while scores are on their way cannot keep their pace, so it runs at once.
  std::set<StorageId> awaited;
  const std::vector<Step*> steps = steps_in(outline);
  for (auto each = steps.rbegin(); each != steps.rend(); ++each) {
    Step& step = **each;
    if (is_on_chain(step)) {
      step.striping = Striping::matrices;
      awaited.erase(step.result);
      for_each_input(step.work, [&](const View& view) {
        if (is_score[view.storage]) awaited.insert(view.storage);
      });
    } else if (!awaited.empty() && stack_in(step) == nullptr) {
      step.striping = Striping::whole;
      outline.storages[step.result].may_roll = false;
    }
  }
}

}  // namespace stridesim::compiler
