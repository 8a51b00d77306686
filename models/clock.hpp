#pragma once

#include <systemc>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace stridesim::models {

/// Converts between cycles and SystemC's time. Nothing ticks: cycle n begins at n periods.
class Clock {
 public:
  explicit Clock(double mhz) : period_(sc_core::sc_time(1 / mhz, sc_core::SC_US).value()) {
    if (period_ == 0) {
      throw Error("clock.mhz",
                  "a cycle is shorter than SystemC's time resolution; set a finer one", Grounds::hardware("clock.mhz"));
    }
  }

  /// The first cycle that begins `delay` from now, or later.
  int64_t after(const sc_core::sc_time& delay) const {
    const auto time = sc_core::sc_time_stamp().value() + delay.value();
    return static_cast<int64_t>((time + period_ - 1) / period_);
  }

  int64_t now() const { return after(sc_core::SC_ZERO_TIME); }

  /// The time until `cycle` begins; zero if it has begun.
  sc_core::sc_time until(int64_t cycle) const {
    const auto time = sc_core::sc_time_stamp().value();
    const auto begins = static_cast<sc_dt::uint64>(cycle) * period_;
    return sc_core::sc_time::from_value(begins > time ? begins - time : 0);
  }

  /// The first cycle in which another process is due; kLargest if none is.
  int64_t next_activity() const {
    return sc_core::sc_pending_activity() ? after(sc_core::sc_time_to_pending_activity())
                                          : kLargest;
  }

 private:
  sc_dt::uint64 period_;  ///< In units of the time resolution.
};

}  // namespace stridesim::models
