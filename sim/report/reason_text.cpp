#include "report/reason_text.hpp"

#include <fmt/core.h>

#include "report/change_text.hpp"
#include "studies/noise.hpp"

namespace stridesim::report {
namespace {

/// A clause, or nothing if the results show no cause.
std::string why_dense_loses(const runner::Result& best, const runner::Result& dense) {
  // A rewrite that multiplies more has taken in the skipped pixels too.
  if (best.total.executed_macs() > dense.total.executed_macs()) return "";
  const std::string streams =
      "because that engine spends time streaming the skipped pixels through its line buffers";
  const int64_t streaming_cycles =
      dense.hardware.streams_lines() ? dense.total.compute_cycles - best.total.compute_cycles : 0;
  if (2 * streaming_cycles >= dense.total.cycles - best.total.cycles) return ", " + streams;
  if (dense.total.dram_read_bytes > best.total.dram_read_bytes)
    return ", because that engine fetches the skipped pixels from memory";
  return streaming_cycles > studies::noise_cycles(dense.total.cycles) ? ", partly " + streams : "";
}

std::string why_it_is_free(const runner::Counters& best, const runner::Counters& native) {
  const auto adds = [&](auto count) {
    return as_real(count(best)) > (1 + studies::kNoiseShare) * as_real(count(native));
  };
  const bool adds_arithmetic = adds([](const auto& total) { return total.executed_macs(); });
  const bool adds_traffic =
      adds([](const auto& total) { return total.dram_read_bytes + total.dram_write_bytes; });
  if (!adds_arithmetic && !adds_traffic)
    return "The rewrite is free because it adds next to no arithmetic or memory traffic.";
  return fmt::format("The rewrite adds {}, but too little to show or hidden behind other work.",
                     !adds_traffic     ? "arithmetic"
                     : adds_arithmetic ? "arithmetic and traffic"
                                       : "memory traffic");
}

}  // namespace

std::string reason_sentence(const studies::Comparison& comparison, const studies::Verdict& verdict,
                            const studies::Standing& standing) {
  const runner::Result& best = comparison.variant(verdict.best()).result;
  const studies::Standing& dense = verdict.standings.at(verdict.best()).reference;
  if (dense.cycles.is_gain()) {
    // A rewrite for a limit can also win by filling the array better, where no pixel is skipped.
    const int64_t skipping_gain =
        dense.cycles.baseline - comparison.reference_skip().result.total.cycles;
    if (best.hardware.has_window_limits() && 2 * skipping_gain < -dense.cycles.difference()) {
      return fmt::format(
          "It gains {} on reference because the rewrite suits this engine better than the original "
          "does. An engine without limits could run it too.",
          percent_apart(dense.cycles));
    }
    const bool is_indirect = dense.other_cycles.difference() < dense.rewritten_cycles.difference();
    return fmt::format(
        "Against an engine that does not skip pixels (reference), it takes {} fewer "
        "cycles{}.",
        percent_apart(dense.cycles),
        is_indirect ? ", mostly in other layers, which are then scheduled differently"
                    : why_dense_loses(best, comparison.reference().result));
  }
  if (standing.cycles.is_significant) return "";
  return why_it_is_free(best.total, comparison.variant(standing.baseline).result.total);
}

}  // namespace stridesim::report
