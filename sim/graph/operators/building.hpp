#pragma once

#include <vector>

#include "graph/operators/context.hpp"

// Steps that several operators are built from. Each emits nothing where it would change nothing.
namespace stridesim::graph {

/// The longest list of positions that an operator may spell out along one axis.
inline constexpr int64_t kPositionLimit = int64_t{1} << 24;

/// Refuses a list longer than that, before it is made.
void check_position_count(int64_t count);

/// 0, 1, … count − 1.
std::vector<int64_t> first_positions(int64_t count);

/// The positions of axes that may count from the end. Refuses an axis that is named twice.
std::vector<int64_t> resolve_axes(std::vector<int64_t> axes, int64_t rank);

/// Refuses a list that does not have `length` entries.
void check_length(const std::string& name, std::size_t entries, std::size_t length);

/// The shape of a vector that broadcasts along `axis` of a tensor with `rank` axes.
Shape along(int64_t axis, int64_t rank, int64_t length);

/// The shape that both broadcast to.
Shape broadcast(const Shape& first, const Shape& second);

/// The Slice that keeps all of `shape`.
Slice whole(const Shape& shape);

/// A scalar constant.
ValueId number(Context& call, ElementType type, double value);

/// A lazy int64 constant of 0, step, 2 · step, …, which lies along `axis` of `rank` axes.
ValueId counting(Context& call, int64_t axis, int64_t rank, int64_t length, int64_t step = 1);

/// An element-wise step, in the first operand's type unless told.
ValueId mapped(Context& call, Function function, std::vector<ValueId> operands,
               std::optional<ElementType> type = std::nullopt);

/// An element-wise step in fp32, which is not rounded to the network's precision.
ValueId mapped_in_fp32(Context& call, Function function, std::vector<ValueId> operands);

/// A step inside an operator: in fp32 where its first operand is a float that fp32 can hold, and
/// otherwise in that operand's type.
ValueId unrounded(Context& call, Primitive primitive, std::vector<ValueId> operands);

ValueId converted(Context& call, ValueId x, ElementType type);

/// `count` positions along one axis, from `first`.
ValueId part_of(Context& call, ValueId x, int64_t axis, int64_t first, int64_t count);

/// Joins one or more parts along `axis`.
ValueId joined_along(Context& call, int64_t axis, std::vector<ValueId> parts);

/// Refuses a float operand. `role` is for messages.
ValueId require_integers(Context& call, ValueId id, std::string_view role);

ValueId transposed(Context& call, ValueId x, std::vector<int64_t> order);
ValueId sliced(Context& call, ValueId x, Slice slice);
/// Such positions need no copy to be gathered.
bool rise_evenly(const std::vector<int64_t>& positions);
ValueId gathered(Context& call, ValueId x, int64_t axis, std::vector<int64_t> positions);
ValueId flipped(Context& call, ValueId x, int64_t axis);

/// x broadcast against `shape`.
ValueId expanded(Context& call, ValueId x, const Shape& shape);

/// x without the ends that negative `before` and `after` remove. Those entries become 0.
ValueId cropped(Context& call, ValueId x, Shape& before, Shape& after);

/// A lazy constant with one value throughout.
ValueId filled(Context& call, const Shape& shape, const Tensor& element);

/// Pools that fold `axes` of `shape` to size 1.
Pool reduction_over(const Shape& shape, const std::vector<int64_t>& axes, Reduction reduction);
Pool mean_over(const Shape& shape, const std::vector<int64_t>& axes);

}  // namespace stridesim::graph
