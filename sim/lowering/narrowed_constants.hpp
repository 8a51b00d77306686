#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// The constants that a lowered graph holds in fp16. They are read only by `require_range`.
class NarrowedConstants {
 public:
  explicit NarrowedConstants(const graph::Graph& lowered);

  /// Refuses a finite constant that fp16 makes infinite.
  void require_range() const;

 private:
  struct Use {
    std::string place;
    graph::Constant constant;
    const char* what = "a constant";
  };
  std::vector<Use> uses_;
};

}  // namespace stridesim::lowering
