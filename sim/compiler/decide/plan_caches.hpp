#pragma once

#include <map>

#include "compiler/decide/plan_cache.hpp"

namespace stridesim::compiler {

/// The plans of a core that shares the memory with others, by how many work together.
class PlanCaches {
 public:
  PlanCaches(const isa::Hardware& hardware, double cycles_per_pj)
      : hardware_(hardware), cycles_per_pj_(cycles_per_pj) {}

  PlanCache& of(int64_t cores) {
    return by_cores_.try_emplace(cores, hardware_, cycles_per_pj_, cores).first->second.plan_cache;
  }

 private:
  struct Entry {
    // Each core spends the energy of the one that is planned for.
    Entry(const isa::Hardware& hardware, double cycles_per_pj, int64_t cores)
        : machine(hardware, cycles_per_pj * as_real(cores), cores) {}

    Machine machine;
    PlanCache plan_cache{machine};
  };

  const isa::Hardware& hardware_;
  double cycles_per_pj_;
  std::map<int64_t, Entry> by_cores_;
};

}  // namespace stridesim::compiler
