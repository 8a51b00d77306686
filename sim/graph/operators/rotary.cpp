// Rotary position embeddings.

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/heads.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

ValueId rotated_as_stated(Context& call, ValueId x, Rotation rotation) {
  rotation.features = call.integer("rotary_embedding_dim", 0);
  rotation.interleaved = call.flag("interleaved");
  return like_first_input(call, rotated(call, x, rotation));
}

ValueId rotary_embedding(Context& call) {
  const ValueId x = by_head(call, call.input(0), "num_heads");
  return rotated_as_stated(call, x,
                           call.has_input(3) ? rotation_at(call, 1, call.input(3))
                                             : Rotation{call.input(1), call.input(2)});
}

// Without `num_heads`, a head is as wide as the tables. A single position is that of the first row.
ValueId contrib_rotary_embedding(Context& call) {
  call.require("is_packed_batching", 0);
  if (call.real("scale", 1) != 1) throw Error("", "'scale' must be 1");
  int64_t heads = call.integer("num_heads", 0);
  const Shape table = call.shape(call.input(2));
  if (heads == 0 && call.rank(call.input(0)) == 3 && table.size() == 2 && table[1] > 0) {
    heads = call.shape(call.input(0))[2] / (2 * table[1]);
  }
  const ValueId x = by_head(call, call.input(0), heads, "num_heads");
  ValueId positions = call.input(1);
  if (call.rank(positions) < 2 && element_count(call.shape(positions)) == 1) {
    positions = mapped(call, Function::add, {counting(call, 1, 2, call.shape(x)[2]), positions});
  }
  return rotated_as_stated(call, x, rotation_at(call, 2, positions));
}

}  // namespace

Rotation rotation_at(Context& call, std::size_t first_table, ValueId positions) {
  const auto rows = [&](ValueId table) {
    return taken(call, table, resolve_axis(0, call.rank(table)), positions);
  };
  return {rows(call.input(first_table)), rows(call.input(first_table + 1))};
}

ValueId rotated(Context& call, ValueId x, const Rotation& rotation) {
  Shape shape = call.shape(x);
  const int64_t features = shape[3];
  const int64_t turned = rotation.features == 0 ? features : rotation.features;
  if (turned < 2 || turned > features || turned % 2 != 0) {
    throw Error("", fmt::format("it cannot turn {} of {} features in pairs", turned, features));
  }
  // The two of a pair lie along an axis of their own.
  const int64_t pair_axis = rotation.interleaved ? 4 : 3;
  Shape pairs{shape[0], shape[1], shape[2], turned / 2};
  pairs.insert(pairs.begin() + pair_axis, 2);
  const auto aligned = [&](ValueId angles) {
    Shape sizes = pairs;
    sizes[0] = call.rank(angles) == 3 ? call.shape(angles)[0] : 1;
    sizes[1] = sizes[pair_axis] = 1;
    return call.reshape(angles, sizes);
  };
  const ValueId both = call.reshape(part_of(call, x, 3, 0, turned), pairs);
  const ValueId signs = call.coefficients(along(pair_axis, 5, 2), [] {
    return std::vector{-1.0, 1.0};
  });
  const ValueId sines = mapped_in_fp32(call, Function::multiply, {aligned(rotation.sines), signs});
  const ValueId crossed =
      mapped_in_fp32(call, Function::multiply, {flipped(call, both, pair_axis), sines});
  shape[3] = turned;
  const ValueId y = call.reshape(
      mapped(call, Function::affine, {both, aligned(rotation.cosines), crossed}), shape);
  if (turned == features) return y;
  return joined_along(call, 3, {y, part_of(call, x, 3, turned, features - turned)});
}

std::vector<Operator> rotary_operators() {
  return {
      {"RotaryEmbedding", "Halves or interleaved pairs, with or without position_ids",
       rotary_embedding},
      {"com.microsoft.RotaryEmbedding",
       "Halves or interleaved pairs, at given positions or from a first one",
       contrib_rotary_embedding},
  };
}

}  // namespace stridesim::graph
