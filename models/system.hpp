#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "models/core.hpp"
#include "models/interconnect.hpp"
#include "models/sequencer.hpp"

namespace stridesim::models {

/// The NPU's cores, their sequencer and their interconnect. They become children of the module that
/// is under construction.
class System {
 public:
  /// `hardware` must outlive the system.
  System(const isa::Hardware& hardware, Mode mode, tlm::tlm_initiator_socket<>& memory);

  /// Starts a verified program, whose address 0 is `memory_base` on the bus, `delay` from now.
  void run(const isa::Program& program, int64_t memory_base, const sc_core::sc_time& delay);

  /// Runs a part of a streamed program, on the SRAM and accumulators that the part before left.
  void run_part(const isa::Program& part);

  /// See Dma::allow_running_ahead.
  void allow_running_ahead();

  const sc_core::sc_event& ended() const { return sequencer_.ended(); }
  const RunReport& report() const { return sequencer_.report(); }

  /// `observer` is called now and then with the share of the instructions that have retired.
  void on_progress(std::function<void(double)> observer) {
    sequencer_.on_progress = std::move(observer);
  }

  /// `observer` sees its core's SRAM as each instruction leaves it, and takes no simulated time.
  void on_retirement(std::function<void(int64_t index, std::span<const std::byte> sram)> observer) {
    sequencer_.on_retirement = [this, observer = std::move(observer)](const Task& task) {
      observer(task.index, cores_[task.core].sram());
    };
  }

 private:
  const isa::Hardware& hardware_;
  Mode mode_;
  bool has_run_part_ = false;
  Sequencer sequencer_{"sequencer", hardware_};
  std::deque<Core> cores_;
  std::optional<Interconnect> interconnect_;  ///< A lone core has the memory's link to itself.
};

}  // namespace stridesim::models
