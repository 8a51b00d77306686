#include "compiler/steps/shares.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/steps/buffers.hpp"

namespace stridesim::compiler {
namespace {

using schedule::SplitBy;

Range hull(Range a, Range b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  const int64_t first = std::min(a.first, b.first);
  return {first, std::max(a.end(), b.end()) - first};
}

Range bytes_of_rows(const Cut& cut, const Reach& reach, Range rows) {
  if (rows.count == 0) return {};
  const int64_t first = cut.begin(reach, rows.first);
  return {first, cut.end(reach, rows.end() - 1) - first};
}

/// The first of some rows of which `holds` is true, as it is of all that follow.
int64_t first_row_where(Range rows, const std::function<bool(int64_t)>& holds) {
  int64_t low = rows.first;
  for (int64_t high = rows.end(); low < high;) {
    const int64_t middle = std::midpoint(low, high);
    holds(middle) ? high = middle : low = middle + 1;
  }
  return low;
}

Range rows_within(const Cut& cut, const Reach& reach, Range rows, Range bytes) {
  const int64_t first =
      first_row_where(rows, [&](int64_t row) { return cut.end(reach, row) > bytes.first; });
  const int64_t end =
      first_row_where(rows, [&](int64_t row) { return cut.begin(reach, row) >= bytes.end(); });
  return {first, bytes.count == 0 ? 0 : std::max<int64_t>(end - first, 0)};
}

/// Shares are whole passes over the array's columns, since half a pass takes as long.
Split column_shares(const Work& work, int64_t cores, const isa::Hardware& hardware) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr || (conv->problem.is_stack && conv->problem.groups > 1)) return {};
  const ConvProblem& problem = conv->problem;
  const bool by_groups = problem.groups > 1;
  const int64_t units = by_groups ? problem.groups : problem.filters;
  const int64_t pass = std::max<int64_t>(hardware.conv_cols / (by_groups ? problem.filters : 1), 1);
  return {units, std::min(units, round_up(ceil_div(units, cores), pass))};
}

View with_last(const View& view, Range range) {
  std::vector<Range> box;
  for (const int64_t size : view.shape) box.push_back({0, size});
  box.back() = range;
  return view.part(box);
}

}  // namespace

Shares::Shares(const Outline& outline, const isa::Hardware& hardware, int64_t cores)
    : hardware_(hardware), cores_(cores), users_(outline.storages.size()) {
  for (const OutlineLayer& layer : outline.layers) {
    for (const Step& step : layer.steps) {
      users_[step.result].push_back(&step);
      for (const StorageId id : step.reads) {
        if (id != step.result) users_[id].push_back(&step);
      }
    }
  }
}

const Cut& Shares::cut(const Step& step) {
  const auto known = cuts_.find(step.time);
  return known != cuts_.end() ? known->second : cuts_[step.time] = cut_of(step, cores_);
}

Range Shares::share(const Step& step, SplitBy by, int64_t core) {
  const Split shares = by == SplitBy::filters
                           ? column_shares(step.work, cores_, hardware_)
                           : Split{cut(step).rows(), ceil_div(cut(step).rows(), cores_)};
  return core < shares.count() ? shares[core] : Range{};
}

double Shares::parts(const Step& step, SplitBy by) {
  const int64_t total =
      by == SplitBy::filters ? column_shares(step.work, cores_, hardware_).total : cut(step).rows();
  return as_real(total) / as_real(share(step, by, 0).count);
}

Work Shares::part_of(const Step& step, Work placed, SplitBy by) {
  const Range first = share(step, by, 0);
  Work part = by == SplitBy::filters ? with_columns(std::get<ConvWork>(std::move(placed)), first)
                                     : with_rows(std::move(placed), cut(step), first.count);
  // The memory is taken to serve all the cores, and a cache fetches once what they all read.
  const double working = parts(step, by);
  const auto* conv = std::get_if<ConvWork>(&part);
  std::size_t operand = 0;
  update_views(part, [&](View& view) {
    const bool is_common =
        by == SplitBy::rows
            ? !cut(step).reaches[operand++].varies && !(conv != nullptr && conv->problem.is_stack)
            : &view == &conv->problem.input && std::get<ConvWork>(step.work).problem.groups == 1;
    view.dram_share *= (is_common && hardware_.has_cache() ? 1 : working) / as_real(cores_);
  });
  return part;
}

const Spread* Shares::spread(StorageId id) {
  auto known = spreads_.find(id);
  if (known == spreads_.end()) known = spreads_.emplace(id, work_out_spread(id)).first;
  const std::optional<Spread>& spread = known->second;
  return spread ? &*spread : nullptr;
}

Range Shares::bytes_of_share(const Step& step, const Reach& reach, int64_t core) {
  return bytes_of_rows(cut(step), reach, share(step, SplitBy::rows, core));
}

std::optional<Spread> Shares::work_out_spread(StorageId id) {
  Spread spread{std::vector<Range>(cores_), std::vector<Range>(cores_)};
  for (const Step* step : users_[id]) {
    if (cut(*step).rows() == 1) return std::nullopt;
    for (const Reach& reach : cut(*step).reaches) {
      if (reach.view.storage != id) continue;
      if (reach.writes && reach.pitch == 0) return std::nullopt;
      for (int64_t core = 0; core < cores_; ++core) {
        const Range bytes = bytes_of_share(*step, reach, core);
        spread.held[core] = hull(spread.held[core], bytes);
        if (!reach.writes) spread.read[core] = hull(spread.read[core], bytes);
      }
    }
  }
  std::vector<int64_t> received(cores_);
  for (const Step* step : users_[id]) {
    if (step->result != id) continue;
    for (const Halo& halo : halos(*step, spread)) {
      const Range bytes = bytes_of_rows(cut(*step), *halo.reach, halo.rows);
      spread.held[halo.reader] = hull(spread.held[halo.reader], bytes);
      received[halo.reader] += bytes.count;
    }
  }
  for (Range& held : spread.held) {
    held = hull(held, {held.first - held.first % kSramAlignment, held.count});
    spread.bytes = std::max(spread.bytes, held.count);
  }
  spread.halo_bytes = std::ranges::max(received);
  return spread;
}

std::vector<Halo> Shares::halos(const Step& step) { return halos(step, *spread(step.result)); }

std::vector<Halo> Shares::halos(const Step& step, const Spread& spread) {
  std::vector<Halo> halos;
  for (const Reach& reach : cut(step).reaches) {
    for (int64_t maker = 0; reach.writes && maker < cores_; ++maker) {
      const Range made = share(step, SplitBy::rows, maker);
      for (int64_t reader = 0; reader < cores_; ++reader) {
        const Range rows = rows_within(cut(step), reach, made, spread.read[reader]);
        if (reader != maker && rows.count > 0) halos.push_back({&reach, maker, reader, rows});
      }
    }
  }
  return halos;
}

ConvWork with_columns(ConvWork conv, Range units) {
  ConvProblem& problem = conv.problem;
  Range columns = units;
  if (problem.groups > 1) {
    columns = {units.first * problem.filters, units.count * problem.filters};
    problem.input =
        with_last(problem.input, {units.first * problem.channels, units.count * problem.channels});
  }
  (problem.groups > 1 ? problem.groups : problem.filters) = units.count;
  problem.output = with_last(problem.output, columns);
  for (auto* view :
       {&problem.residual, &problem.bias, &problem.scales, &problem.weight_zero_points}) {
    if (*view) *view = with_last(**view, columns);
  }
  if (auto* packed = std::get_if<PackedWeights>(&conv.weights)) {
    const int64_t depth = problem.channels * problem.taps();
    packed->room = with_last(packed->room, {columns.first * depth, columns.count * depth});
    packed->first_column = columns.first;
  } else {
    conv.weights = std::get<View>(conv.weights).part(std::array{columns});
  }
  return conv;
}

}  // namespace stridesim::compiler
