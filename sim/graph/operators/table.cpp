#include "graph/operators/table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"

namespace stridesim::graph {

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> table = [] {
    std::vector<Operator> all;
    for (const auto& family :
         {product_operators(), quantized_operators(), pooling_operators(), arithmetic_operators(),
          activation_operators(), normalization_operators(), layout_operators(),
          selection_operators(), resize_operators(), constant_operators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    std::ranges::sort(all, {}, &Operator::name);
    return all;
  }();
  return table;
}

const Operator& find_operator(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Operator& entry : all_operators()) {
    if (entry.name == name) return entry;
    known.push_back(entry.name);
  }
  throw Error("", "this operator is not supported" + suggestion(name, known));
}

}  // namespace stridesim::graph
