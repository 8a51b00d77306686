#pragma once

#include <vector>

#include "graph/graph.hpp"

// The part of its input that a node reads.
namespace stridesim::compiler {

/// A tensor under windows, with a window and a count of them for every axis.
struct Windowed {
  graph::ValueId value = graph::kNoValue;
  std::vector<Window> windows;
  Shape outputs;
};

/// By value; null for an input or a constant.
using Producers = std::vector<const graph::Node*>;

/// A Conv's windows as they lie in the tensor before any step that a lowering inserted.
Windowed conv_input(const graph::Graph& graph, const Producers& producers, const graph::Node& node);

/// The part of a Resample's input that lies under some tap.
Shape shape_read(const graph::Resample& resample, Shape input);

/// How many positions of an axis of `length` lie under a tap of the first `outputs` windows.
int64_t positions_read(const Window& window, int64_t outputs, int64_t length);

}  // namespace stridesim::compiler
