#pragma once

#include <functional>
#include <string>

#include "runner/result.hpp"

// Timing-only runs, whatever this process has made. A forked child would inherit its SystemC
// objects and the locks of its threads, so a process with either starts the timer: a small program
// that is installed beside the library.
namespace stridesim::runner {

/// In a forked child if that is safe, and else in the timer. The results are the same, but
/// only a forked child reports `progress`.
Result simulate_timing(const isa::Program& program, const isa::Hardware& hardware,
                       const std::function<void(double)>& progress = nullptr);

/// In the timer at `path`.
Result simulate_in_timer(const std::string& path, const isa::Program& program,
                         const isa::Hardware& hardware);

/// The timer's whole life. Returns its exit status.
int serve_as_timer();

}  // namespace stridesim::runner
