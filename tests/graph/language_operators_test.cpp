// The operators of language and audio models, on values that are worked out by hand.

#include <cmath>
#include <set>

#include "tests/graph/single_call.hpp"

namespace stridesim::graph {
namespace {

using Lists = std::vector<std::vector<double>>;
using Operands = std::vector<std::optional<Tensor>>;

Tensor stored_bytes(const Shape& shape, const std::vector<double>& elements) {
  return Tensor::from_reals(ElementType::uint8, shape, elements);
}

Tensor all_zero(const Shape& shape) {
  return reals(shape, std::vector<double>(element_count(shape)));
}

/// One of onnxruntime's operators. The inputs at `fed` are the network's, and the others constants.
struct Contrib {
  std::string op;
  Operands inputs;
  Attributes attributes;
  std::vector<std::string> outputs{"y"};
  std::set<std::size_t> fed{0};

  std::vector<Tensor> results() const {
    NetworkBuilder builder("net", kLatestOpset);
    OperatorCall call{"n", "com.microsoft." + op, {}, outputs, attributes};
    std::vector<Tensor> given;
    for (const std::optional<Tensor>& input : inputs) {
      const std::size_t position = call.inputs.size();
      const std::string& name = call.inputs.emplace_back(input ? std::to_string(position) : "");
      if (!input) continue;
      if (fed.contains(position)) {
        builder.add_input(name, input->shape(), input->type());
        given.push_back(*input);
      } else {
        builder.add_constant(name, input->shape(), input->type(), Constant(*input));
      }
    }
    builder.add_call(call);
    for (const std::string& name : outputs) {
      if (!name.empty()) builder.add_output(name);
    }
    return evaluate(std::move(builder).finish(), given);
  }

  void expect(const Lists& expected) const {
    const std::vector<Tensor> found = results();
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      EXPECT_THAT(found[i].reals(), testing::Pointwise(testing::DoubleNear(1e-5), expected[i]))
          << op << ", output " << i;
    }
  }

  void expect_refused(const std::string& words) const {
    EXPECT_THAT([&] { results(); }, test::Refuses("net: node 'n'", words));
  }
};

TEST(LanguageOperators, MatMulNBitsUnpacksFromTheLowBits) {
  // The weights are 1, 2 | 3, and the last block is not full.
  Contrib product{
      "MatMulNBits",
      {reals({1, 3}, {1, 10, 100}), stored_bytes({1, 2, 1}, {0x21, 0xF3}), reals({2}, {1, 2})},
      {{"K", 3}, {"N", 1}, {"block_size", 2}}};
  product.expect({{-7 - 60 - 2 * 500}});  // The zero point is 8.
  product.inputs.emplace_back(stored_bytes({1}, {0x10}));
  product.expect({{1 + 20 + 2 * 200}});
  product.inputs[3] = reals({2}, {0.5, 3});
  product.inputs.insert(product.inputs.end(), {list({0, 0, 1}), reals({1}, {1000})});
  product.expect({{0.5 + 15 + 1000}});
  product.inputs[4] = list({0, 1, 0});
  product.expect_refused("g_idx");

  // 0b11'10'01'00 holds 0, 1, 2, 3, around 2.
  Contrib narrow{"MatMulNBits",
                 {reals({4}, {1, 10, 100, 1000}), stored_bytes({1, 1, 1}, {0xE4}), reals({1}, {1})},
                 {{"K", 4}, {"N", 1}, {"block_size", 4}, {"bits", 2}}};
  narrow.expect({{-2 - 10 + 1000}});
  narrow.attributes["bits"] = 8;
  narrow.expect_refused("1×4 bytes");
}

TEST(LanguageOperators, GatherBlockQuantizedScalesTheRowsThatItPicks) {
  const Operands inputs{stored_bytes({2, 2}, {0, 0, 0x97, 0xA8}), list({-1}), counting({2, 2})};
  Contrib{"GatherBlockQuantized", inputs, {{"block_size", 2}}, {"y"}, {1}}.expect({{-3, 3, 0, 8}});
}

/// Scores of 0 make each result the mean of the values that its query sees.
Contrib mean_of_seen(const Tensor& values, const Tensor& past, const Shape& last, int64_t total) {
  return {"GroupQueryAttention",
          {all_zero(values.shape()), values, values, past, past, list(last), list({total})},
          {{"num_heads", 1}, {"kv_num_heads", 1}},
          {"y", "", "values"},
          {0, 5}};
}

TEST(LanguageOperators, GroupQueryAttentionIsCausal) {
  Contrib prompt = mean_of_seen(reals({1, 3, 1}, {2, 4, 9}), all_zero({1, 1, 0, 1}), {2}, 3);
  prompt.expect({{2, 3, 5}, {2, 4, 9}});
  prompt.attributes["local_window_size"] = 2;
  prompt.expect({{2, 3, 6.5}, {2, 4, 9}});
  prompt.attributes["smooth_softmax"] = 1;  // As if there were one more value, of 0.
  prompt.expect({{1, 2, 13.0 / 3}, {2, 4, 9}});
  prompt.inputs[6] = list({4});
  prompt.expect_refused("total_sequence_length");
}

TEST(LanguageOperators, GroupQueryAttentionPutsNewRowsWhereEachSequenceEnds) {
  mean_of_seen(reals({1, 1, 1}, {9}), counting({1, 1, 2, 1}), {2}, 3).expect({{4}, {1, 2, 9}});
  const Tensor rows = reals({2, 1, 1}, {9, 20});
  mean_of_seen(rows, counting({2, 1, 2, 1}), {2, 1}, 3).expect({{4, 11.5}, {1, 2, 9, 3, 20, 0}});
  mean_of_seen(rows, counting({2, 1, 4, 1}), {2, 0}, 3)
      .expect({{4, 20}, {1, 2, 9, 4, 20, 6, 7, 8}});
}

TEST(LanguageOperators, AttentionTakesEachFormOfMask) {
  // The queries and keys are 0, and the values are the input.
  Contrib packed{"Attention",
                 {reals({1, 3, 1}, {2, 4, 9}), reals({1, 3}, {0, 0, 1}), all_zero({3}), list({2})},
                 {{"num_heads", 1}}};
  packed.expect({{3, 3, 3}});
  packed.inputs[3] = list({3, 1});
  packed.expect({{6.5, 6.5, 6.5}});
  packed.inputs[3] = list({1, 0, 1}).reshaped({1, 3});
  packed.attributes["unidirectional"] = 1;
  packed.expect({{2, 2, 5.5}});
  packed.attributes["do_rotary"] = 1;
  packed.expect_refused("do_rotary");

  // Scores of 0 and log 3 weigh the values 1 + 1 and 2 + 1 as 1 to 3.
  Contrib{"MultiHeadAttention",
          {reals({1, 1, 1}, {1}), reals({1, 2, 1}, {0, std::log(3)}), counting({1, 2, 1}),
           reals({3}, {0, 0, 1})},
          {{"num_heads", 1}}}
      .expect({{2.75}});
}

TEST(LanguageOperators, RotaryEmbeddingCountsFromASinglePosition) {
  // Position p turns by p right angles.
  Contrib{"RotaryEmbedding",
          {counting({1, 2, 2}), list({1}), reals({3, 1}, {1, 0, -1}), reals({3, 1}, {0, 1, 0})}}
      .expect({{-2, 1, -3, -4}});
}

TEST(LanguageOperators, NormalisationsOfASumGiveItToo) {
  const Tensor x = reals({1, 1, 2}, {0, 3});
  const Tensor pair = counting({2});
  const std::vector<std::string> outputs{"y", "", "", "sum"};
  // The sum is 1, 7: its mean is 4, its deviation 3 and its root mean square 5.
  const Tensor skip = reals({1, 1, 2}, {0, 2});
  Contrib{"SkipLayerNormalization", {x, skip, pair, pair, pair}, {}, outputs}.expect(
      {{0, 4}, {1, 7}});
  Contrib{"SkipSimplifiedLayerNormalization", {x, skip, pair, pair}, {}, outputs}.expect(
      {{0.2, 2.8}, {1, 7}});
  const Tensor one = list({1}).reshaped({1, 1});
  Contrib{"EmbedLayerNormalization",
          {one, {}, counting({2, 2}), reals({1, 2}, {-2, 3}), {}, pair, pair, one},
          {},
          {"y", "lengths", "sum"}}
      .expect({{0, 4}, {1}, {1, 7}});
}

TEST(LanguageOperators, FusedOperatorsAreTheirParts) {
  const Tensor x = counting({1, 1, 3});
  Contrib{"FusedConv",
          {x, reals({1, 1, 1}, {-2}), reals({1}, {3}), x},
          {{"activation", "Clip"}, {"activation_params", std::vector{0.5, 1.5}}}}
      .expect({{1.5, 1, 0.5}});
  const Tensor square = counting({2, 2});
  Contrib{"FusedMatMul", {square, square}, {{"transA", 1}, {"alpha", 0.5}}}.expect({{5, 7, 7, 10}});
  Contrib{"FusedGemm",
          {square, reals({2, 1}, {3, -2})},
          {{"activation", "LeakyRelu"}, {"activation_alpha", 0.25}}}
      .expect({{-0.25, 1}});
  Contrib{"BiasGelu", {reals({1}, {3}), reals({1}, {-2})}}.expect({{0.841345}});
  Contrib{"FastGelu", {reals({1}, {1})}}.expect({{0.841192}});
  Contrib{"QuickGelu", {reals({1}, {1})}}.expect({{1 / (1 + std::exp(-1.702))}});
}

TEST(LanguageOperators, GridSamplePadsEachTap) {
  // The points are at pixels 0.5, −0.5 and 3 of the row 1, 2.
  Single call{"GridSample", {counting({1, 1, 1, 2}), reals({1, 1, 3, 2}, {0, 0, -1, 0, 2.5, 0})}};
  expect_values(call, {1.5, 0.5, 0});
  call.attributes["padding_mode"] = "border";
  expect_values(call, {1.5, 1, 2});
  call.attributes["padding_mode"] = "reflection";
  expect_values(call, {1.5, 1, 1});
}

TEST(LanguageOperators, StftTransformsEachFrame) {
  // The window leaves 1, 2, 3, 0 and 3, 4, 5, 0.
  const Single call{"STFT", {counting({1, 6, 1}), list({2}), reals({4}, {1, 1, 1, 0})}};
  const std::vector<double> bins{6, 0, -2, -2, 2, 0, 12, 0, -2, -4, 4, 0};
  EXPECT_THAT(call.result().reals(), testing::Pointwise(testing::DoubleNear(1e-5), bins));
}

TEST(LanguageOperators, TensorScatterWrapsOnlyIfCircular) {
  Single call{"TensorScatter", {counting({1, 3, 1}), reals({1, 2, 1}, {8, 9}), list({2})}};
  expect_refusal(call, "3");
  call.attributes["mode"] = "circular";
  expect_values(call, {9, 2, 8});
}

}  // namespace
}  // namespace stridesim::graph
