#pragma once

#include "studies/sweep/design.hpp"
#include "studies/sweep/workloads.hpp"

// What no schedule of a point can beat. All of it follows from shapes, without a search.
namespace stridesim::studies::sweep {

/// Lower bounds on a run's counters, from the work of a program's layers. Under `auto` another
/// schedule may take other lowerings, so the layers that have that choice count nothing.
runner::Counters least_counters(const isa::Program& program, const Point& point);

/// The least over the sweep's lowerings, for the point's workload and design. They are all 0 if it
/// can take none of them.
runner::Counters least_counters(const Sweep& sweep, const Workload& workload, Point point);

/// Lower bounds on the time, the energy and the power of a run with at least those counters.
Performance least_performance(const Point& point, const runner::Counters& least);

}  // namespace stridesim::studies::sweep
