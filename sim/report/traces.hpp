#pragma once

#include <string>

#include "runner/result.hpp"

// Traces for Perfetto and for waveform viewers. `cores` has an interval for each instruction of
// each core.
namespace stridesim::report {

/// Trace Event JSON, which Perfetto opens.
std::string perfetto_trace(const runner::Result& result, std::span<const runner::Activity> cores);

/// A value change dump (IEEE 1364) of each unit's state.
std::string vcd_trace(const runner::Result& result, std::span<const runner::Activity> cores);

}  // namespace stridesim::report
