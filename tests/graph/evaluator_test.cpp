#include "graph/evaluator.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "base/strided.hpp"
#include "tests/graph/single_call.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::graph {
namespace {

using test::Refuses;
using testing::ElementsAre;
using enum ElementType;

// Small whole numbers, so that sums are exact in any order.
class Dice {
 public:
  int64_t roll(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  Tensor tensor(const Shape& shape) {
    return Tensor::random(int8, shape, -5, 5, engine_(), "").converted(fp32);
  }
  Window window() { return {roll(1, 3), roll(1, 4), roll(1, 2), roll(0, 3), roll(0, 3)}; }
  int64_t length(const Window& w) {
    return std::max<int64_t>(1, w.extent() - w.padded(0)) + roll(0, 3);
  }

 private:
  std::mt19937 engine_{1};
};

/// A tensor that is read by index.
struct Indexed {
  explicit Indexed(const Tensor& tensor) : shape(tensor.shape()), elements(tensor.reals()) {}

  double at(const Shape& index, double outside = 0) const {
    int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (index[axis] < 0 || index[axis] >= shape[axis]) return outside;
      offset = offset * shape[axis] + index[axis];
    }
    return elements[offset];
  }

  double broadcast_at(Shape index) const {
    index.erase(index.begin(), index.end() - std::ssize(shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) index[axis] %= shape[axis];
    return at(index);
  }

  Shape shape;
  std::vector<double> elements;
};

template <class Oracle>
void expect_everywhere(const Tensor& result, Oracle oracle) {
  std::vector<double> expected;
  Shape index(result.shape().size());
  do {
    expected.push_back(oracle(index));
  } while (next_index(index, result.shape()));
  ASSERT_EQ(result.reals(), expected);
}

double naive_conv(const Conv& conv, const Indexed& x, const Indexed& w, const Shape& output) {
  const int64_t group = output[1] / (w.shape[0] / conv.groups);
  Shape taps = w.shape;
  taps[0] = 1;
  Shape tap(taps.size());
  double sum = 0;
  do {
    Shape place{output[0], group * w.shape[1] + tap[1]};
    for (const Window& window : conv.windows) {
      const std::size_t axis = place.size();
      place.push_back(output[axis] * window.stride + tap[axis] * window.dilation -
                      window.pad_before);
    }
    Shape weight = tap;
    weight[0] = output[1];
    sum += x.at(place) * w.at(weight);
  } while (next_index(tap, taps));
  return sum;
}

TEST(Evaluator, ConvMatchesNaiveLoops) {
  Dice dice;
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    Conv conv{.groups = dice.roll(1, 3)};
    Shape weights{conv.groups * dice.roll(1, 2), dice.roll(1, 2)};
    Shape input{dice.roll(1, 2), conv.groups * weights[1]};
    for (int axis = 0; axis < trial % 4; ++axis) {
      conv.windows.push_back(dice.window());
      weights.push_back(conv.windows.back().kernel);
      input.push_back(dice.length(conv.windows.back()));
    }
    if (trial % 40 < 2) input[0] = 530;  // More windows than one chunk holds.
    const Tensor x = dice.tensor(input);
    const Tensor w = dice.tensor(weights);
    const Tensor bias = dice.tensor({weights[0]});
    const Indexed xs(x);
    const Indexed ws(w);
    const Indexed biases(bias);
    expect_everywhere(evaluate(conv, {&x, &w, &bias, nullptr}, fp32), [&](const Shape& index) {
      return naive_conv(conv, xs, ws, index) + biases.at({index[1]});
    });
  }
}

TEST(Evaluator, ConvClampsOnBothSidesOfTheResidual) {
  const Tensor x = reals({3, 1}, {-1, 1, 4});
  const Tensor w = reals({1, 1}, {2});
  const Tensor residual = reals({3, 1}, {1, -5, 1});
  // Products −2, 2, 8; clamped 0, 2, 6; with the residual 1, −3, 7; clamped 1, −1, 7.
  const Conv conv{.clamp = {0, 6}, .residual_clamp = {.low = -1}};
  EXPECT_THAT(evaluate(conv, {&x, &w, nullptr, &residual}, fp32).reals(), ElementsAre(1, -1, 7));
}

TEST(Evaluator, ConvRoundsBeforeTheResidual) {
  const Tensor x = reals({1, 2}, {2048, 1});
  const Tensor w = reals({1, 2}, {1, 1});
  const Tensor one = reals({1, 1}, {1});
  // fp16 steps by 2 here: 2049 rounds to 2048 twice, where one rounding would give 2050.
  EXPECT_THAT(evaluate(Conv{}, {&x, &w, nullptr, &one}, fp16).reals(), ElementsAre(2048));
}

double naive_pool(const Pool& pool, const Indexed& x, const Shape& output) {
  const bool sum = pool.reduction == Reduction::sum;
  const double padding = sum ? 0 : -std::numeric_limits<double>::infinity();
  Shape taps;
  for (const Window& window : pool.windows) taps.push_back(window.kernel);
  Shape tap(taps.size());
  double total = padding;
  do {
    Shape place;
    for (const Window& window : pool.windows) {
      const std::size_t axis = place.size();
      place.push_back(output[axis] * window.stride + tap[axis] * window.dilation -
                      window.pad_before);
    }
    total = sum ? total + x.at(place) : std::max(total, x.at(place, padding));
  } while (next_index(tap, taps));
  return total / pool.divisor;
}

TEST(Evaluator, PoolMatchesNaiveLoops) {
  Dice dice;
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    Pool pool = trial % 2 == 0 ? Pool{Reduction::max} : Pool{Reduction::sum, {}, 4};
    Shape input;
    for (int axis = 0; axis <= trial % 3; ++axis) {
      pool.windows.push_back(dice.window());
      input.push_back(dice.length(pool.windows.back()));
    }
    const Tensor x = dice.tensor(input);
    const Indexed xs(x);
    expect_everywhere(evaluate(pool, {&x}, fp32),
                      [&](const Shape& index) { return naive_pool(pool, xs, index); });
  }
}

TEST(Evaluator, BroadcastingMatchesNaiveLoops) {
  Dice dice;
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    const auto operand = [&] {
      Shape shape{2, 3, 2, 4};
      for (int64_t& size : shape) size = dice.roll(0, 1) == 0 ? 1 : size;
      return dice.tensor({shape.begin() + dice.roll(0, 4), shape.end()});
    };
    const std::vector<Tensor> in{operand(), operand(), operand()};
    const std::vector<Indexed> all(in.begin(), in.end());
    expect_everywhere(evaluate(Elementwise{Function::affine}, {in.data(), &in[1], &in[2]}, fp32),
                      [&](const Shape& i) {
                        return all[0].broadcast_at(i) * all[1].broadcast_at(i) +
                               all[2].broadcast_at(i);
                      });
  }
}

TEST(Evaluator, IntegerArithmeticIsExact) {
  constexpr int64_t kBeyondDouble = (int64_t{1} << 60) + 1;
  const Tensor x = Tensor::from_integers({2}, {kBeyondDouble, -7});
  const Tensor two = Tensor::from_integers({}, {2});
  const Tensor zero = Tensor::from_integers({}, {0});
  EXPECT_THAT(evaluate(Elementwise{Function::add}, {&x, &two}, int64).integers(),
              ElementsAre(kBeyondDouble + 2, -5));
  EXPECT_THAT(evaluate(Elementwise{Function::divide}, {&x, &two}, int64).integers(),
              ElementsAre(int64_t{1} << 59, -3));
  const auto divide_by_zero = [&] { evaluate(Elementwise{Function::divide}, {&x, &zero}, int64); };
  EXPECT_THAT(divide_by_zero, Refuses("divided by zero"));
}

TEST(Evaluator, MovesElementsOfAnyType) {
  for (const ElementType type : {fp16, fp32, int8, int64}) {
    const Tensor row = Tensor::from_reals(type, {8}, {1, 2, 3, 4, 5, 6, 7, 8});
    EXPECT_THAT(evaluate(StrideSlice{{{2, 3}}}, {&row}, type).reals(),
                ElementsAre(1, 2, 4, 5, 7, 8));
    EXPECT_THAT(evaluate(StrideSlice{{{2, 3, 2}}}, {&row}, type).reals(), ElementsAre(1, 3, 4, 6));

    const Tensor grid = evaluate(Reshape{{2, 4}}, {&row}, type);
    EXPECT_EQ(grid.data(), row.data());
    EXPECT_THAT(evaluate(Transpose{{1, 0}}, {&grid}, type).reals(),
                ElementsAre(1, 5, 2, 6, 3, 7, 4, 8));
    EXPECT_THAT(evaluate(Pad{{0, 1}, {1, 0}, 9}, {&grid}, type).reals(),
                ElementsAre(9, 1, 2, 3, 4, 9, 5, 6, 7, 8, 9, 9, 9, 9, 9));
  }
}

TEST(Graph, FoldsConstantsLazilyAndOnce) {
  int made = 0;
  auto captured = std::make_shared<double>(3);
  const std::weak_ptr<double> watch = captured;
  Graph graph;
  const ValueId three = graph.add_value({{}, fp32, Constant([&made, held = std::move(captured)] {
                                           ++made;
                                           return Tensor::from_reals(fp64, {}, {*held});
                                         })});
  const ValueId nine = graph.add(Elementwise{Function::multiply}, {three, three}, 0);
  EXPECT_TRUE(graph.nodes.empty());
  EXPECT_EQ(made, 0);

  EXPECT_THAT(read_constant(graph.values[nine]).reals(), ElementsAre(9));
  EXPECT_EQ(read_constant(graph.values[three]).type(), fp32);
  EXPECT_EQ(made, 1);
  EXPECT_TRUE(watch.expired());
}

TEST(Graph, RefusesShapesPastTheLimits) {
  const auto adding = [](const Shape& shape) { return [=] { Graph().add_value({shape}); }; };
  EXPECT_NO_THROW(adding({65536, 65536})());
  EXPECT_THAT(adding({65536, 65537}), Refuses("limit"));
  EXPECT_THAT(adding({kLargest, kLargest}), Refuses("limit"));
  EXPECT_THAT(adding(Shape(9, 1)), Refuses("9 axes"));
  EXPECT_THAT(adding({-2, -3}), Refuses("negative"));
  EXPECT_THAT(adding({2, 0}), Refuses("empty"));
  EXPECT_NO_THROW(Graph().add_constant(Tensor()));
}

// x → 2x → 3x → 4x, from the source nodes a, b and b.
Graph chain() {
  Graph graph{.sources = {{"a"}, {"b"}}};
  const ValueId x = graph.add_value({{2}});
  ValueId sum = x;
  for (const int64_t source : {0, 1, 1})
    sum = graph.add(Elementwise{Function::add}, {sum, x}, source);
  graph.inputs = {{"x", x}};
  graph.outputs = {{"y", sum}, {"again", sum, int32}};
  return graph;
}

TEST(Graph, KeepsEachTensorUntilItsLastReader) {
  EXPECT_THAT(count_readers(chain()), ElementsAre(4, 1, 1, 2));
  const std::vector<Tensor> outputs = evaluate(chain(), {reals({2}, {1, -2})});
  EXPECT_THAT(outputs[0].reals(), ElementsAre(4, -8));
  EXPECT_THAT(outputs[1].reals(), ElementsAre(4, -8));
  EXPECT_EQ(outputs[1].type(), int32);
}

TEST(Graph, VerifyCatchesEachBrokenRule) {
  const auto expect_fault = [](void (*damage)(Graph&), const std::string& words) {
    Graph graph = chain();
    damage(graph);
    EXPECT_THAT([&] { verify(graph); },
                testing::ThrowsMessage<InternalFault>(testing::HasSubstr(words)));
  };
  EXPECT_NO_THROW(verify(chain()));
  expect_fault([](Graph& g) { std::swap(g.nodes[1], g.nodes[2]); }, "read before");
  expect_fault([](Graph& g) { g.nodes[1].output = 1; }, "made twice");
  expect_fault([](Graph& g) { g.nodes[2].source = 0; }, "stand apart");
  expect_fault([](Graph& g) { g.nodes[0].in_load = true; }, "in a load");
  expect_fault([](Graph& g) { g.values[3].shape = {3}; }, "as stated");
  expect_fault([](Graph& g) { g.nodes.pop_back(); }, "never made");
}

}  // namespace
}  // namespace stridesim::graph
