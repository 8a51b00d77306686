// The operators that find where the largest or the smallest elements are.

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// A row is sorted whole in SRAM. A longer one than this is cut into chunks, whose first few are
// sorted again. In fp32, two chunks of this length take 16 KiB.
constexpr int64_t kChunkLength = 2048;

ValueId sorted_places(Context& call, ValueId x, const Sort& sort) {
  return call.emit(sort, {x}, ElementType::int64);
}

/// The places in x of each chunk's candidates, in the order of the chunks.
ValueId chunk_candidates(Context& call, ValueId x, const Sort& sort, int64_t chunk) {
  const int64_t axis = sort.axis;
  Shape shape = call.shape(x);
  const int64_t chunks = shape[axis] / chunk;
  const int64_t rest = shape[axis] % chunk;
  Shape split = shape;
  split[axis] = chunk;
  split.insert(split.begin() + axis, chunks);
  const ValueId whole_chunks = call.reshape(part_of(call, x, axis, 0, chunks * chunk), split);
  const ValueId places = mapped(call, Function::add,
                                {sorted_places(call, whole_chunks, {axis + 1, sort.ranking}),
                                 counting(call, axis, std::ssize(split), chunks, chunk)});
  shape[axis] = chunks * sort.ranking.keep;
  const ValueId candidates = call.reshape(places, shape);
  if (rest == 0) return candidates;
  Sort last = sort;
  last.ranking.keep = std::min(rest, sort.ranking.keep);
  const ValueId last_places =
      sorted_places(call, part_of(call, x, axis, chunks * chunk, rest), last);
  const ValueId start = call.constant(Tensor::from_integers({}, {chunks * chunk}));
  return joined_along(call, axis, {candidates, mapped(call, Function::add, {last_places, start})});
}

template <bool Smallest>
ValueId arg_extreme(Context& call) {
  const ValueId x = call.input(0);
  const int64_t axis = resolve_axis(call.integer("axis", 0), call.rank(x));
  const ValueId places =
      first_places(call, x, {axis, {1, Smallest, call.flag("select_last_index")}});
  Shape shape = call.shape(places);
  if (!call.flag("keepdims", true)) shape.erase(shape.begin() + axis);
  return call.reshape(places, shape);
}

ValueId top_k(Context& call) {
  const ValueId x = call.input(0);
  const int64_t axis = resolve_axis(call.integer("axis", -1), call.rank(x));
  const Shape k = call.opset() < 10 ? Shape{call.integer("k", -1)} : call.input_integers("K", 1);
  check_length("K", k.size(), 1);
  if (k[0] < 0 || k[0] > call.shape(x)[axis]) {
    throw Error("", fmt::format("K is {}, but must be from 0 to {}", k[0], call.shape(x)[axis]));
  }
  call.allow("sorted");  // Sorted results serve either way.
  const ValueId places = first_places(call, x, {axis, {k[0], !call.flag("largest", true)}});
  call.set_output(1, places);
  return taken_along(call, x, axis, places);
}

ValueId hardmax(Context& call) {
  ValueId x = call.input(0);
  const Shape shape = call.shape(x);
  // Before opset 13 the input was flattened to a matrix at `axis`.
  const bool flattens = call.opset() < 13;
  int64_t axis = resolve_axis(call.integer("axis", flattens ? 1 : -1), call.rank(x));
  if (element_count(shape) == 0) return x;
  if (flattens) {
    x = call.reshape(x, {element_count({shape.begin(), shape.begin() + axis}),
                         element_count({shape.begin() + axis, shape.end()})});
    axis = 1;
  }
  const ValueId all = counting(call, axis, call.rank(x), call.shape(x)[axis]);
  return call.reshape(
      mapped(call, Function::equal, {first_places(call, x, {axis}), all}, call.type(x)), shape);
}

}  // namespace

ValueId first_places(Context& call, ValueId x, const Sort& sort) {
  const int64_t chunk = std::max(kChunkLength, saturating_mul(4, sort.ranking.keep));
  if (call.shape(x)[sort.axis] <= chunk) return sorted_places(call, x, sort);
  const ValueId candidates = chunk_candidates(call, x, sort, chunk);
  const ValueId values = taken_along(call, x, sort.axis, candidates);
  return taken_along(call, candidates, sort.axis, first_places(call, values, sort));
}

std::vector<Operator> ranking_operators() {
  return {
      {"ArgMax", "Where along an axis the largest element is", arg_extreme<false>},
      {"ArgMin", "Where along an axis the smallest element is", arg_extreme<true>},
      {"Hardmax", "1 at the largest element along an axis, and otherwise 0", hardmax},
      {"TopK", "The largest or smallest K along an axis, for a constant K", top_k},
  };
}

}  // namespace stridesim::graph
