#pragma once

#include <array>
#include <string_view>

#include "runner/result.hpp"

namespace stridesim::runner {

/// A run in a datasheet's units, were it repeated without a pause. All but the idle power are 0 if
/// it takes no cycles.
struct Rates {
  double time_ms = 0;
  double fps = 0;         ///< Runs a second, whatever the batch.
  double watts = 0;       ///< With the DRAM's.
  double idle_watts = 0;  ///< Between runs, with the DRAM's.
  double tops = 0;        ///< Two operations for each useful MAC.
  double tops_per_watt = 0;
  double dram_gb_per_s = 0;
};

Rates rates_of(const Counters& counters, const isa::Hardware& hardware);

/// A rate's name in JSON and CSV.
struct RateField {
  std::string_view name;
  double Rates::*member;
};
inline constexpr std::array kRateFields{
    RateField{"time_ms", &Rates::time_ms},
    RateField{"fps", &Rates::fps},
    RateField{"estimated_watts", &Rates::watts},
    RateField{"idle_watts", &Rates::idle_watts},
    RateField{"tops", &Rates::tops},
    RateField{"estimated_tops_per_watt", &Rates::tops_per_watt},
    RateField{"dram_gb_per_s", &Rates::dram_gb_per_s},
};

}  // namespace stridesim::runner
