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
      throw Error("clock.mhz", "a cycle is shorter than SystemC's time resolution; set a finer one",
                  Grounds::hardware("clock.mhz"));
    }
    reciprocal_ = ~sc_dt::uint64{0} / period_;
  }

  /// The first cycle that begins `delay` from now, or later.
  int64_t after(const sc_core::sc_time& delay) const {
    const auto time = kernel_->time_stamp().value() + delay.value();
    // The reciprocal gives the quotient rounded down, or one less.
    const auto cycle = static_cast<sc_dt::uint64>((__uint128_t{time} * reciprocal_) >> 64);
    const auto rest = time - cycle * period_;
    return static_cast<int64_t>(cycle) + (rest > 0 ? 1 : 0) + (rest > period_ ? 1 : 0);
  }

  int64_t now() const { return after(sc_core::SC_ZERO_TIME); }

  /// The time until `cycle` begins; zero if it has begun.
  sc_core::sc_time until(int64_t cycle) const {
    const auto time = kernel_->time_stamp().value();
    const auto begins = static_cast<sc_dt::uint64>(cycle) * period_;
    const sc_dt::uint64 ticks = begins > time ? begins - time : 0;
    if (ticks >= kExactInDouble) return sc_core::sc_time::from_value(ticks);
    sc_core::sc_time wait = tick_;
    return wait *= static_cast<double>(static_cast<int64_t>(ticks));
  }

  /// The first cycle in which another process is due; kLargest if none is.
  int64_t next_activity() const {
    return sc_core::sc_pending_activity() ? after(sc_core::sc_time_to_pending_activity())
                                          : kLargest;
  }

 private:
  static constexpr sc_dt::uint64 kExactInDouble = sc_dt::uint64{1} << 50;

  sc_dt::uint64 period_;  ///< In units of the time resolution.

  // Each request converts its time four times, so these spare it the divisions and some calls.
  sc_dt::uint64 reciprocal_ = 0;  ///< With 64 bits after the point.
  sc_core::sc_time tick_ = sc_core::sc_time::from_value(1);
  const sc_core::sc_simcontext* kernel_ = sc_core::sc_get_curr_simcontext();
};

}  // namespace stridesim::models
