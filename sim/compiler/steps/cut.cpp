#include "compiler/steps/cut.hpp"

#include <utility>

#include "base/overloaded.hpp"

namespace stridesim::compiler {
namespace {

// An axis is taken for a batch if the next one is this many times as long.
constexpr int64_t kRowsPerImage = 4;

/// An operand, and how the step's outputs lie on it. Without windows, any output may touch any of
/// it.
struct Windowed {
  const View* view = nullptr;
  std::vector<Window> windows;
  bool writes = false;
  std::span<const ResampleWork::Stage> stages;  ///< Their filters replace the windows of some axes.

  const graph::Filter* filter_along(std::size_t axis) const {
    for (const ResampleWork::Stage& stage : stages) {
      if (std::cmp_equal(stage.filter->axis, axis)) return stage.filter.get();
    }
    return nullptr;
  }
};

/// A step's operands in the order of `for_each_view`, and the outputs that its tiles cut up.
struct Operands {
  std::vector<Windowed> all;
  Shape outputs;  ///< 1 along an axis that cannot be cut.
  AxisOrder order;
};

Operands operands_of(const ConvWork& conv, const Work& work) {
  const ConvProblem& problem = conv.problem;
  const std::vector<Window> plain(kPixelAxes + 1);
  std::vector<Window> windows = plain;
  Operands operands{.outputs = problem.output.shape, .order = problem.output.order()};
  operands.outputs[kChannelAxis] = 1;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    // A dense engine reads on to the next window.
    const int64_t extent =
        std::max(window.span(problem.keep_every[axis]), window.stride * problem.keep_every[axis]);
    windows[axis] = {extent, window.stride * problem.keep_every[axis], 1, window.pad_before,
                     window.pad_after};
  }
  for_each_view(work, [&](const View& view) {
    const bool writes = &view == &problem.output;
    const bool is_plain = writes || (problem.residual && &view == &*problem.residual);
    operands.all.push_back({&view,
                            &view == &problem.input ? windows
                            : is_plain              ? plain
                                                    : std::vector<Window>{},
                            writes});
  });
  return operands;
}

Operands operands_of(const MapWork& map) {
  const View& output = map.operands.back();
  Operands operands{.outputs = output.shape, .order = output.order()};
  for (const View& view : map.operands)
    operands.all.push_back({&view, std::vector<Window>(output.shape.size()), &view == &output});
  return operands;
}

Operands operands_of(const PoolWork& pool) {
  return {{{&pool.input, pool.pool.windows},
           {&pool.output, std::vector<Window>(pool.output.shape.size()), true}},
          pool.output.shape,
          pool.output.order()};
}

Operands operands_of(const ResampleWork& work) {
  const std::vector<Window> plain(work.output.shape.size());
  Operands operands{
      {{&work.input, plain, false, work.stages}}, work.output.shape, work.output.order()};
  for (const ResampleWork::Stage& stage : work.stages) {
    if (stage.weights) operands.all.push_back({&*stage.weights});
  }
  operands.all.push_back({&work.output, plain, true});
  return operands;
}

Operands operands_of(const CopyWork& copy) {
  const View& first = copy.pieces.front().output;
  Operands operands{.outputs = first.shape, .order = first.order()};
  std::vector<Window> taps;
  for (std::size_t axis = 0; axis < first.shape.size(); ++axis) {
    taps.push_back({copy.windows[axis].kernel, copy.windows[axis].kernel});
    operands.outputs[axis] /= copy.windows[axis].kernel;
  }
  for (const CopyWork::Piece& piece : copy.pieces) {
    operands.all.push_back({&piece.input, copy.windows});
    operands.all.push_back({&piece.output, taps, true});
    for (std::size_t axis = 0; axis < first.shape.size(); ++axis) {
      const int64_t pitch = std::max<int64_t>(first.pitches[axis], 1);
      const bool lies_beside = piece.output.pitches[axis] == pitch &&
                               piece.output.address / pitch == first.address / pitch;
      if (piece.output.shape[axis] != first.shape[axis] || !lies_beside) operands.outputs[axis] = 1;
    }
  }
  return operands;
}

Operands operands_of(const Work& work) {
  return std::visit(Overloaded{[&](const ConvWork& conv) { return operands_of(conv, work); },
                               [](const MapWork& map) { return operands_of(map); },
                               [](const PoolWork& pool) { return operands_of(pool); },
                               [](const CopyWork& copy) { return operands_of(copy); },
                               [](const ResampleWork& each) { return operands_of(each); },
                               [&](const auto& other) {
                                 Operands operands;
                                 for_each_view(work, [&](const View& view) {
                                   operands.all.push_back({&view, {}, &view == &other.output});
                                 });
                                 return operands;
                               }},
                    work);
}

/// From its first byte to its last, in one row of a cut.
int64_t hull_bytes(View view, const Cut& cut) {
  for (const Cut::ImageAxis& image : cut.image_axes) view.shape[image.axis] = 1;
  if (cut.axis) view.shape[*cut.axis] = 1;
  int64_t bytes = bytes_of(view.type);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis)
    bytes += (view.shape[axis] - 1) * view.pitches[axis];
  return bytes;
}

/// Each row is taken to touch enough for neither end to fall from one row to the next.
void list_positions(const graph::Filter& filter, Reach& reach) {
  reach.listed.resize(filter.outputs());
  int64_t first = filter.length;
  for (int64_t row = filter.outputs(); row-- > 0;)
    reach.listed[row].first = first = std::min(first, filter.position(row, 0));
  int64_t last = 0;
  for (int64_t row = 0; row < filter.outputs(); ++row) {
    last = std::max(last, filter.position(row, filter.taps - 1));
    reach.listed[row].count = last + 1 - reach.listed[row].first;
    reach.extent = std::max(reach.extent, reach.listed[row].count);
  }
}

Reach reach_of(const Windowed& operand, const Cut& cut) {
  const View& view = *operand.view;
  Reach all{.view = view, .writes = operand.writes, .position_bytes = hull_bytes(view, {})};
  if (!cut.axis || operand.windows.empty()) return all;
  const auto pitch_of = [&](std::size_t axis) {
    return view.shape[axis] > 1 ? view.pitches[axis] : 0;
  };
  const int64_t image_pitch = cut.image_axes.empty() ? 0 : pitch_of(cut.image_axes[0].axis);
  bool images_rise = true;
  all.varies = pitch_of(*cut.axis) > 0;
  for (int64_t even_pitch = image_pitch; const auto [axis, size] : cut.image_axes) {
    all.varies = all.varies || pitch_of(axis) > 0;
    images_rise = images_rise && pitch_of(axis) == std::exchange(even_pitch, even_pitch * size);
  }
  const Window& window = operand.windows[*cut.axis];
  Reach reach{view,
              operand.writes,
              all.varies,
              image_pitch,
              pitch_of(*cut.axis),
              hull_bytes(view, cut),
              view.shape[*cut.axis],
              window.stride,
              window.extent(),
              window.pad_before};
  if (const graph::Filter* filter = operand.filter_along(*cut.axis)) list_positions(*filter, reach);
  const bool rows_rise = reach.pitch == 0 || reach.position_bytes <= reach.pitch;
  images_rise =
      images_rise && (cut.image_axes.empty() ||
                      (reach.positions - 1) * reach.pitch + reach.position_bytes <= image_pitch);
  // A window that lies wholly in the padding is taken to touch the nearest position.
  if (reach.pad >= reach.extent) reach.extent = reach.pad + 1;
  const int64_t cell = reach.pitch > 0 ? reach.pitch : image_pitch;
  if (cell > 0 && image_pitch % cell == 0 && view.address % cell + reach.position_bytes <= cell)
    reach.cell_bytes = cell;
  return rows_rise && images_rise ? reach : all;
}

bool is_plain(const Operands& operands, std::size_t axis) {
  return std::ranges::all_of(operands.all, [&](const Windowed& operand) {
    return operand.windows.empty() ||
           (operand.windows[axis] == Window{} && operand.filter_along(axis) == nullptr);
  });
}

/// Every axis before that of the rows counts matrices. False if the step works across them.
bool choose_matrices(const Operands& operands, std::size_t row_axis, Cut& cut) {
  for (std::size_t axis = 0; axis <= row_axis; ++axis) {
    if (!is_plain(operands, axis)) return false;
  }
  for (std::size_t axis = row_axis; axis-- > 0;) {
    if (operands.outputs[axis] > 1) cut.image_axes.push_back({axis, operands.outputs[axis]});
    cut.images *= operands.outputs[axis];
  }
  cut.axis = row_axis;
  cut.image_rows = operands.outputs[row_axis];
  return true;
}

void choose_axes(const Operands& operands, int64_t cores, Cut& cut) {
  AxisOrder axes = operands.order;
  const View& output = *operands.all.back().view;
  std::erase_if(axes, [&](int64_t axis) { return output.shape[axis] == 1; });
  if (axes.empty() || operands.outputs[axes[0]] == 1) return;
  const bool is_batch = axes.size() > 2 && (cores == 1 || operands.outputs[axes[0]] < cores) &&
                        kRowsPerImage * operands.outputs[axes[0]] <= operands.outputs[axes[1]] &&
                        is_plain(operands, axes[0]);
  if (is_batch) {
    cut.images = operands.outputs[axes[0]];
    cut.image_axes = {{static_cast<std::size_t>(axes[0]), cut.images}};
  }
  cut.axis = axes[is_batch ? 1 : 0];
  cut.image_rows = operands.outputs[*cut.axis];
}

void choose_cut(const Step& step, const Operands& operands, int64_t cores, Cut& cut) {
  const Shape& outputs = operands.outputs;
  if (kind_of(step.work) == schedule::StepKind::matmul) {
    choose_matrices(operands, cores > 1 && outputs[0] > 1 ? 0 : 1, cut);
    return;
  }
  const Striping striping = cores == 1 ? step.striping : Striping::rows;
  const bool has_matrices =
      striping == Striping::matrices && outputs.size() > 2 && outputs.end()[-2] > 1;
  if (striping == Striping::whole ||
      (has_matrices && choose_matrices(operands, outputs.size() - 2, cut)))
    return;
  choose_axes(operands, cores, cut);
}

void add_reaches(const Operands& operands, Cut& cut) {
  for (const Windowed& operand : operands.all) cut.reaches.push_back(reach_of(operand, cut));
}

void shorten(View& view, const Cut& cut, int64_t positions) {
  for (const Cut::ImageAxis& image : cut.image_axes) view.shape[image.axis] = 1;
  view.shape[cut.axis.value()] = std::min(view.shape[cut.axis.value()], positions);
}

void shorten(ConvProblem& problem, const Cut& cut, int64_t rows) {
  const std::size_t axis = cut.axis.value();
  for (const Cut::ImageAxis& image : cut.image_axes) problem.outputs[image.axis] = 1;
  if (problem.is_stack) problem.groups = axis == 0 ? rows : 1;
  problem.is_part = true;
  Window& window = problem.windows[axis];
  const bool pads_end =
      window.span(problem.outputs[axis]) > window.pad_before + problem.input.shape[axis];
  problem.padded_ends = as_real(((window.pad_before > 0 ? 1 : 0) + (pads_end ? 1 : 0)) * rows) /
                        as_real(cut.image_rows);
  problem.outputs[axis] = std::min(problem.outputs[axis], rows * cut.outputs_per_row);
  // Most stripes reach no padding, so the one that stands for all begins inside the input.
  window.pad_after += std::exchange(window.pad_before, 0);
  shorten(problem.input, cut, window.span(problem.outputs[axis]));
  shorten(problem.output, cut, rows);
  if (problem.residual) shorten(*problem.residual, cut, rows);
}

}  // namespace

Region Cut::region(Range rows) const {
  if (!axis) return {};
  Region ranges{{*axis, {rows.first % image_rows * outputs_per_row, rows.count * outputs_per_row}}};
  for (int64_t image = rows.first / image_rows; const ImageAxis& each : image_axes)
    ranges.push_back({each.axis, {std::exchange(image, image / each.size) % each.size, 1}});
  return ranges;
}

Cut cut_of(const Step& step, int64_t cores) {
  const Work& work = step.work;
  Cut uncut;
  for_each_view(work, [&](const View& view) { uncut.has_planes = view.planes.has_value(); });
  const Work on_chip = placed(work, [](StorageId /*id*/) { return Place{isa::Space::sram}; });
  const Operands operands = operands_of(on_chip);
  Cut cut = uncut;
  const auto* conv = std::get_if<ConvWork>(&work);
  const bool is_stack = conv != nullptr && conv->problem.is_stack;
  choose_cut(step, operands, cores, cut);
  add_reaches(operands, cut);
  // Only one matrix of weights is on chip, so a stack is cut however its result lies.
  bool is_cut = cut.axis && (is_stack || cut.reaches.back().pitch > 0);
  if (conv != nullptr && is_cut) {
    cut.outputs_per_row = conv->problem.keep_every[*cut.axis];
    // Whether its tiles need padding would depend on the stripe.
    const Window& window = conv->problem.windows[*cut.axis];
    is_cut = window.kernel > 1 || window.stride == 1 || !window.pads();
  }
  if (is_cut) return cut;
  add_reaches(operands, uncut);
  return uncut;
}

Work stripe_of(Work work, const Cut& cut, int64_t rows) {
  if (auto* conv = std::get_if<ConvWork>(&work)) conv->problem.keeps_weights = true;
  return with_rows(std::move(work), cut, rows);
}

Work with_rows(Work work, const Cut& cut, int64_t rows) {
  auto* conv = std::get_if<ConvWork>(&work);
  if (!cut.axis) return work;
  rows = std::min(rows, cut.image_rows);
  if (conv != nullptr) {
    shorten(conv->problem, cut, rows);
  } else if (auto* map = std::get_if<MapWork>(&work)) {
    for (View& operand : map->operands) shorten(operand, cut, rows);
  } else if (auto* pool = std::get_if<PoolWork>(&work)) {
    shorten(pool->input, cut, pool->pool.windows[*cut.axis].span(rows));
    shorten(pool->output, cut, rows);
  } else if (auto* resample = std::get_if<ResampleWork>(&work)) {
    shorten(resample->output, cut, rows);  // Its tiles follow from that alone.
  } else {
    auto& copy = std::get<CopyWork>(work);
    const Window& window = copy.windows[*cut.axis];
    for (CopyWork::Piece& piece : copy.pieces) {
      shorten(piece.input, cut, window.span(rows));
      shorten(piece.output, cut, rows * window.kernel);
    }
  }
  return work;
}

}  // namespace stridesim::compiler
