#include "compiler/steps/work.hpp"

#include <algorithm>

namespace stridesim::compiler {
namespace {

template <class Conv, class Visit>
void visit_conv_views(Conv& conv, Visit& visit) {
  auto& problem = conv.problem;
  visit(problem.input);
  auto* packed = std::get_if<PackedWeights>(&conv.weights);
  visit(packed != nullptr ? packed->room : std::get<View>(conv.weights));
  for (auto* operand : {&problem.residual, &problem.bias, &problem.scales,
                        &problem.weight_zero_points, &problem.table}) {
    if (operand->has_value()) visit(**operand);
  }
  visit(problem.output);
}

template <class AnyWork, class Visit>
void visit_views(AnyWork& work, Visit visit) {
  if (auto* conv = std::get_if<ConvWork>(&work)) {
    visit_conv_views(*conv, visit);
  } else if (auto* map = std::get_if<MapWork>(&work)) {
    for (auto& operand : map->operands) visit(operand);
  } else if (auto* pool = std::get_if<PoolWork>(&work)) {
    visit(pool->input);
    visit(pool->output);
  } else if (auto* lookup = std::get_if<LookupWork>(&work)) {
    visit(lookup->table);
    visit(lookup->indices);
    visit(lookup->output);
  } else if (auto* overwrite = std::get_if<OverwriteWork>(&work)) {
    visit(overwrite->rows);
    visit(overwrite->start);
    visit(overwrite->table);
    visit(overwrite->output);
  } else if (auto* sort = std::get_if<SortWork>(&work)) {
    visit(sort->input);
    visit(sort->output);
  } else if (auto* resample = std::get_if<ResampleWork>(&work)) {
    visit(resample->input);
    for (auto& stage : resample->stages) {
      if (stage.weights) visit(*stage.weights);
    }
    visit(resample->output);
  } else {
    for (auto& piece : std::get<CopyWork>(work).pieces) {
      visit(piece.input);
      visit(piece.output);
    }
  }
}

}  // namespace

Worker worker_of(const Work& work) {
  if (std::holds_alternative<ConvWork>(work)) return Worker::engine;
  if (const auto* resample = std::get_if<ResampleWork>(&work))
    return resample->moves ? Worker::mover : Worker::vector;
  const bool moves = std::holds_alternative<CopyWork>(work) ||
                     std::holds_alternative<LookupWork>(work) ||
                     std::holds_alternative<OverwriteWork>(work);
  return moves ? Worker::mover : Worker::vector;
}

schedule::StepKind kind_of(const Work& work) {
  using schedule::StepKind;
  if (const auto* conv = std::get_if<ConvWork>(&work))
    return conv->problem.is_stack ? StepKind::matmul : StepKind::conv;
  if (std::holds_alternative<MapWork>(work)) return StepKind::map;
  if (std::holds_alternative<PoolWork>(work)) return StepKind::pool;
  if (std::holds_alternative<LookupWork>(work)) return StepKind::lookup;
  if (std::holds_alternative<OverwriteWork>(work)) return StepKind::overwrite;
  if (std::holds_alternative<SortWork>(work)) return StepKind::sort;
  if (std::holds_alternative<ResampleWork>(work)) return StepKind::resample;
  const isa::Role role = std::get<CopyWork>(work).role;
  if (role == isa::Role::pad) return StepKind::pad;
  return role == isa::Role::slice ? StepKind::slice : StepKind::copy;
}

void for_each_view(const Work& work, const std::function<void(const View&)>& visit) {
  visit_views(work, visit);
}

void for_each_input(const Work& work, const std::function<void(const View&)>& visit) {
  if (const auto* copy = std::get_if<CopyWork>(&work)) {
    for (const CopyWork::Piece& piece : copy->pieces) visit(piece.input);
    return;
  }
  const View* previous = nullptr;  // The last is the output.
  visit_views(work, [&](const View& view) {
    if (previous != nullptr) visit(*previous);
    previous = &view;
  });
}

void update_views(Work& work, const std::function<void(View&)>& change) {
  visit_views(work, change);
  auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return;
  const auto* packed = std::get_if<PackedWeights>(&conv->weights);
  const View& weights = packed != nullptr ? packed->room : std::get<View>(conv->weights);
  conv->problem.has_weights_in_sram = weights.in_sram();
  conv->problem.weights_dram_share = weights.dram_share;
}

Work placed(Work work, const std::function<Place(StorageId)>& place_of) {
  update_views(work, [&](View& view) { view = view.placed(place_of(view.storage)); });
  if (auto* map = std::get_if<MapWork>(&work)) {
    const std::size_t rank = std::max<std::size_t>(1, map->operands.back().shape.size());
    for (View& operand : map->operands) operand = operand.with_rank(rank);
  }
  return work;
}

}  // namespace stridesim::compiler
