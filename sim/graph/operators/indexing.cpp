#include "graph/operators/indexing.hpp"

#include "base/error.hpp"
#include "base/strided.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// ScatterND with computed indices compares each row with each update.
constexpr int64_t kScatterPairLimit = int64_t{1} << 26;

Shape axes_between(const Shape& shape, int64_t first, int64_t end) {
  return {shape.begin() + first, shape.begin() + end};
}

ValueId constant_list(Context& call, const Shape& entries) {
  return call.constant(Tensor::from_integers({std::ssize(entries)}, entries));
}

Error misfit_indices(Context& call, ValueId x, ValueId indices) {
  return {"", fmt::format("the indices ({}) do not fit the data ({})",
                          describe(call.shape(indices)), describe(call.shape(x)))};
}

/// Tuples along the last axis of `indices`, as row-major positions in `sizes`.
ValueId row_numbers(Context& call, ValueId indices, const Shape& sizes) {
  ValueId rows =
      mapped(call, Function::position, {indices, constant_list(call, sizes)}, ElementType::int64);
  if (sizes.size() == 1) return rows;
  rows = mapped(call, Function::multiply, {rows, constant_list(call, dense_pitches(sizes, 1))});
  return call.emit(reduction_over(call.shape(rows), {call.rank(rows) - 1}, Reduction::sum), {rows});
}

ValueId gather(Context& call) {
  const ValueId x = call.input(0);
  return taken(call, x, resolve_axis(call.integer("axis", 0), call.rank(x)), call.input(1));
}

ValueId gather_elements(Context& call) {
  const ValueId x = call.input(0);
  return taken_along(call, x, resolve_axis(call.integer("axis", 0), call.rank(x)), call.input(1));
}

ValueId gather_nd(Context& call) {
  const ValueId x = call.input(0);
  const ValueId indices = require_integers(call, call.input(1), "the indices");
  const Shape shape = call.shape(x);
  Shape result = call.shape(indices);
  const int64_t batch = call.integer("batch_dims", 0);
  if (batch < 0 || batch >= std::ssize(result) || result.back() < 1 ||
      result.back() > call.rank(x) - batch ||
      axes_between(result, 0, batch) != axes_between(shape, 0, batch)) {
    throw misfit_indices(call, x, indices);
  }
  const int64_t end = batch + result.back();
  const Shape sizes = axes_between(shape, batch, end);
  const int64_t batches = element_count(axes_between(shape, 0, batch));
  const int64_t tuples = element_count(axes_between(result, batch, call.rank(indices) - 1));
  ValueId rows = call.reshape(row_numbers(call, indices, sizes), {batches, tuples});
  if (batches > 1) {
    rows = mapped(call, Function::add, {rows, counting(call, 0, 2, batches, element_count(sizes))});
  }
  Shape table = axes_between(shape, end, call.rank(x));
  result.pop_back();
  result.insert(result.end(), table.begin(), table.end());
  table.insert(table.begin(), batches * element_count(sizes));
  return call.reshape(taken(call, call.reshape(x, table), 0, rows), result);
}

/// For each of `count` rows: its own number, or `count` plus that of the last update that names it.
ValueId scatter_picks(Context& call, ValueId rows, int64_t count) {
  const int64_t updates = element_count(call.shape(rows));
  if (call.is_constant(rows)) {
    std::vector<int64_t> picks = first_positions(count);
    int64_t update = count;
    for (const int64_t row : call.required_elements(rows).integers()) picks[row] = update++;
    return constant_list(call, picks);
  }
  if (saturating_mul(count, updates) > kScatterPairLimit) {
    throw Error("", fmt::format("{} computed indices times {} rows is past the limit of {}",
                                updates, count, kScatterPairLimit));
  }
  const ValueId own = counting(call, 1, 2, count);
  const ValueId numbers =
      mapped(call, Function::add, {counting(call, 0, 2, updates), constant_list(call, {count})});
  const ValueId hits =
      mapped(call, Function::equal, {call.reshape(rows, {updates, 1}), own}, ElementType::boolean);
  const ValueId picks = mapped(call, Function::select, {hits, numbers, own}, ElementType::int64);
  return call.emit(reduction_over({updates, count}, {0}, Reduction::max), {picks});
}

// The updates are appended to the data as rows, and a gather picks the old or the new row.
ValueId scatter_nd(Context& call) {
  const ValueId x = call.input(0);
  const ValueId indices = require_integers(call, call.input(1), "the indices");
  if (call.text("reduction", "none") != "none") throw Error("", "a reduction is not supported");
  const Shape shape = call.shape(x);
  const int64_t depth = call.rank(indices) == 0 ? 0 : call.shape(indices).back();
  if (depth < 1 || depth > call.rank(x)) throw misfit_indices(call, x, indices);
  const int64_t updates = element_count(call.shape(indices)) / depth;
  check_position_count(updates);
  const Shape sizes = axes_between(shape, 0, depth);
  const int64_t rows = element_count(sizes);
  const int64_t width = element_count(axes_between(shape, depth, call.rank(x)));
  const ValueId picks = scatter_picks(call, row_numbers(call, indices, sizes), rows);
  const ValueId both = call.emit(
      Concat{0}, {call.reshape(x, {rows, width}), call.reshape(call.input(2), {updates, width})});
  return call.reshape(taken(call, both, 0, picks), shape);
}

/// As an Overwrite, but rows that pass the end of the cache go on at its start.
ValueId written_around(Context& call, ValueId cache, ValueId rows, int64_t axis, ValueId firsts) {
  const Shape shape = call.shape(cache);
  const int64_t count = call.shape(rows)[axis];
  const auto wrapped = [&](ValueId x) {
    return mapped(call, Function::modulo, {x, constant_list(call, {shape[axis]})});
  };
  if (count == 1) return call.emit(Overwrite{axis}, {cache, rows, wrapped(firsts)});
  const ValueId own = counting(call, axis, call.rank(cache), shape[axis]);
  firsts = call.reshape(firsts, along(0, call.rank(cache), call.shape(firsts)[0]));
  const ValueId row = wrapped(mapped(call, Function::subtract, {own, firsts}));
  const ValueId is_new =
      mapped(call, Function::less, {row, constant_list(call, {count})}, ElementType::boolean);
  const ValueId after = mapped(call, Function::add, {row, constant_list(call, {shape[axis]})});
  const ValueId picks = mapped(call, Function::select, {is_new, after, own}, ElementType::int64);
  return taken_along(call, call.emit(Concat{axis}, {cache, rows}), axis,
                     expanded(call, picks, shape));
}

ValueId tensor_scatter(Context& call) {
  const ValueId cache = call.input(0);
  const ValueId rows = call.input(1);
  const Shape shape = call.shape(cache);
  const int64_t axis = resolve_axis(call.integer("axis", -2), call.rank(cache));
  if (axis == 0) throw Error("", "'axis' must not be the batch");
  if (call.rank(rows) != call.rank(cache) || call.shape(rows)[axis] > shape[axis]) {
    throw Error("", fmt::format("the update ({}) does not fit the cache ({})",
                                describe(call.shape(rows)), describe(shape)));
  }
  const ValueId firsts =
      call.has_input(2)
          ? call.reshape(require_integers(call, call.input(2), "the indices"), {shape[0]})
          : constant_list(call, {0});
  const std::string mode = call.text("mode", "linear");
  if (mode == "linear") {
    const std::optional<Tensor> known =
        call.is_constant(firsts) ? call.elements(firsts) : std::nullopt;
    for (const int64_t first : known ? known->integers() : Shape{}) {
      if (first >= 0 && first + call.shape(rows)[axis] <= shape[axis]) continue;
      throw Error("", fmt::format("rows from {} on do not fit a cache of {}", first, shape[axis]));
    }
    return call.emit(Overwrite{axis}, {cache, rows, firsts});
  }
  if (mode == "circular") return written_around(call, cache, rows, axis, firsts);
  throw Error("", fmt::format("'mode' must be linear or circular, not '{}'", mode));
}

ValueId one_hot(Context& call) {
  const ValueId indices = converted(call, call.input(0), ElementType::int64);
  const double stated = call.input_number("depth", 1);
  const ValueId values = call.input(2);
  if (!(stated >= 1 && stated <= kPositionLimit) || call.shape(values) != Shape{2}) {
    throw Error("", fmt::format("it needs a depth from 1 to {}, and 2 values", kPositionLimit));
  }
  const auto depth = static_cast<int64_t>(stated);
  Shape shape = call.shape(indices);
  const int64_t axis = resolve_axis(call.integer("axis", -1), call.rank(indices) + 1);
  shape.insert(shape.begin() + axis, 1);
  // An index outside the depth is no error here: it matches nothing.
  const ValueId is_negative =
      mapped(call, Function::less, {indices, number(call, ElementType::int64, 0)});
  const ValueId places = mapped(call, Function::affine,
                                {is_negative, number(call, ElementType::int64, stated), indices});
  const ValueId hits =
      mapped(call, Function::equal,
             {call.reshape(places, shape), counting(call, axis, std::ssize(shape), depth)},
             ElementType::boolean);
  return mapped(call, Function::select,
                {hits, part_of(call, values, 0, 1, 1), part_of(call, values, 0, 0, 1)},
                call.type(values));
}

}  // namespace

ValueId taken(Context& call, ValueId x, int64_t axis, ValueId indices) {
  require_integers(call, indices, "the indices");
  const Shape sizes = call.shape(indices);
  const int64_t count = element_count(sizes);
  Shape shape = call.shape(x);
  const int64_t length = shape[axis];
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  if (!call.is_constant(indices)) {
    return call.reshape(call.emit(Lookup{axis}, {x, call.reshape(indices, {count})}), shape);
  }
  check_position_count(count);
  std::vector<int64_t> positions = call.required_elements(indices).integers();
  for (int64_t& position : positions) position = resolve_index(position, length);
  return call.reshape(gathered(call, x, axis, std::move(positions)), shape);
}

ValueId taken_along(Context& call, ValueId x, int64_t axis, ValueId indices) {
  require_integers(call, indices, "the indices");
  const Shape shape = call.shape(x);
  Shape sizes = call.shape(indices);
  if (sizes.size() != shape.size()) throw misfit_indices(call, x, indices);
  const Pitches steps = dense_pitches(shape, 1);
  ValueId starts = number(call, ElementType::int64, 0);
  for (int64_t other = 0; other < call.rank(x); ++other) {
    if (other == axis) continue;
    if (sizes[other] > shape[other]) throw misfit_indices(call, x, indices);
    starts = mapped(call, Function::add,
                    {starts, counting(call, other, call.rank(x), sizes[other], steps[other])});
  }
  const ValueId places = mapped(call, Function::position,
                                {indices, constant_list(call, {shape[axis]})}, ElementType::int64);
  const ValueId positions =
      mapped(call, Function::affine, {places, constant_list(call, {steps[axis]}), starts});
  const ValueId elements = call.emit(Lookup{0}, {call.reshape(x, {element_count(shape)}),
                                                 call.reshape(positions, {element_count(sizes)})});
  return call.reshape(elements, sizes);
}

std::vector<Operator> indexing_operators() {
  return {
      {"Gather", "Constant or computed indices of any shape", gather},
      {"GatherElements", "One element for each constant or computed index", gather_elements},
      {"GatherND", "Constant or computed tuples of indices, with batch_dims", gather_nd},
      {"OneHot", "A constant depth, along any axis", one_hot},
      {"ScatterND", "Constant or computed indices, without a reduction", scatter_nd},
      {"TensorScatter", "Writes rows into a cache, linear or circular", tensor_scatter},
  };
}

}  // namespace stridesim::graph
