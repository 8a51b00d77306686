#include "graph/operators/table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "graph/operators/onnx_names.hpp"

namespace stridesim::graph {

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> table = [] {
    std::vector<Operator> all;
    for (const auto& family :
         {product_operators(),       quantized_operators(),   pooling_operators(),
          arithmetic_operators(),    activation_operators(),  normalization_operators(),
          layout_operators(),        selection_operators(),   resize_operators(),
          constant_operators(),      reduction_operators(),   indexing_operators(),
          ranking_operators(),       einsum_operators(),      integer_product_operators(),
          operator_form_operators(), recurrent_operators(),   attention_operators(),
          rotary_operators(),        group_query_operators(), block_quantized_operators(),
          fused_operators(),         grid_sample_operators(), fourier_operators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    std::ranges::sort(all, {}, &Operator::name);
    return all;
  }();
  return table;
}

const Operator& find_operator(std::string_view name) {
  const std::vector<Operator>& table = all_operators();
  const auto found = std::ranges::lower_bound(table, name, {}, &Operator::name);
  if (found != table.end() && found->name == name) return *found;
  std::vector<std::string_view> known(table.size());
  std::ranges::transform(table, known.begin(), &Operator::name);
  const bool is_meant = std::ranges::count(split(kOnnxOperators, ' '), name) > 0;
  throw Error("", "this operator is not supported" + (is_meant ? "" : suggestion(name, known)));
}

}  // namespace stridesim::graph
