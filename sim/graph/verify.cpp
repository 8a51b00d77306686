#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/graph.hpp"

namespace stridesim::graph {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph)
      : graph_(graph), made_(graph.values.size()), source_seen_(graph.sources.size()) {}

  void run() {
    for (std::size_t id = 0; id < made_.size(); ++id) {
      made_[id] = graph_.values[id].constant.has_value();
    }
    for (const Terminal& input : graph_.inputs) make(input.value);
    for (const Node& node : graph_.nodes) {
      enter_source(node.source);
      try {
        check(node);
      } catch (const std::exception& fault) {
        throw InternalFault(graph_.describe_source(node.source) + ": " + fault.what());
      }
    }
    for (const Terminal& output : graph_.outputs) {
      ensure(exists(output.value) && made_[output.value], "a network output is never made");
    }
  }

 private:
  bool exists(ValueId id) const { return id >= 0 && id < std::ssize(made_); }

  void make(ValueId id) {
    ensure(exists(id), "a value is not in the graph");
    ensure(!made_[id], "a value is made twice");
    made_[id] = true;
  }

  void enter_source(int64_t source) {
    ensure(source >= 0 && source < std::ssize(source_seen_), "a node has no source node");
    ensure(source == source_ || !source_seen_[source], "the nodes of one source node stand apart");
    source_seen_[source] = true;
    source_ = source;
  }

  void check(const Node& node) {
    for (const ValueId id : node.inputs) {
      ensure(id == kNoValue || (exists(id) && made_[id]), "a value is read before it is made");
    }
    make(node.output);
    ensure(!node.in_load || std::holds_alternative<Pad>(node.primitive) ||
               std::holds_alternative<StrideSlice>(node.primitive),
           "only a Pad or StrideSlice can be done in a load");

    const Shape& stated = graph_.values[node.output].shape;
    const Shape inferred = infer_shape(node.primitive, graph_.shapes_of(node.inputs));
    if (stated != inferred) {
      throw InternalFault(
          fmt::format("the shape is {}, not {} as stated", describe(inferred), describe(stated)));
    }
  }

  const Graph& graph_;
  std::vector<bool> made_;
  std::vector<bool> source_seen_;
  int64_t source_ = -1;
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).run(); }

}  // namespace stridesim::graph
