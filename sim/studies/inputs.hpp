#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/workload.hpp"
#include "graph/graph.hpp"
#include "isa/program/program.hpp"

namespace stridesim::studies {

inline constexpr std::uint64_t kDefaultSeed = 1;

using GivenInputs = std::map<std::string, formats::GivenTensor>;

/// A tensor for each input, in order: the given one, or else noise that depends only on the seed
/// and the input's name. Refuses a given tensor that fits no input.
std::vector<Tensor> make_inputs(const graph::Graph& graph, const GivenInputs& given,
                                std::uint64_t seed);
std::vector<Tensor> make_inputs(const isa::Program& program, const GivenInputs& given,
                                std::uint64_t seed);

}  // namespace stridesim::studies
