#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace stridesim::graph {

class Context;

/// A source operator. To add one, add an entry to its family's list.
struct Operator {
  std::string_view name;
  std::string_view summary;    ///< One line for `list --operators`.
  ValueId (*build)(Context&);  ///< Writes a call in primitives, and gives its first output.
};

std::vector<Operator> product_operators();
std::vector<Operator> quantized_operators();
std::vector<Operator> pooling_operators();
std::vector<Operator> arithmetic_operators();
std::vector<Operator> activation_operators();
std::vector<Operator> normalization_operators();
std::vector<Operator> layout_operators();
std::vector<Operator> selection_operators();
std::vector<Operator> resize_operators();
std::vector<Operator> constant_operators();
std::vector<Operator> reduction_operators();
std::vector<Operator> indexing_operators();
std::vector<Operator> ranking_operators();
std::vector<Operator> einsum_operators();
std::vector<Operator> integer_product_operators();
std::vector<Operator> operator_form_operators();
std::vector<Operator> recurrent_operators();
std::vector<Operator> attention_operators();
std::vector<Operator> rotary_operators();
std::vector<Operator> group_query_operators();
std::vector<Operator> block_quantized_operators();
std::vector<Operator> fused_operators();
std::vector<Operator> grid_sample_operators();
std::vector<Operator> fourier_operators();

/// Every family's operators, sorted by name.
const std::vector<Operator>& all_operators();

/// Refuses an unknown name, with the nearest spelling.
const Operator& find_operator(std::string_view name);

}  // namespace stridesim::graph
