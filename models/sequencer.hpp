#pragma once

#include <functional>
#include <optional>
#include <string>

#include "models/clock.hpp"
#include "models/rules/queues.hpp"
#include "models/unit.hpp"

namespace stridesim::models {

/// What the current or the last run of a program has done.
struct RunReport {
  int64_t cycles = 0;  ///< From the start to the latest retirement.
  int64_t retired = 0;
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
  std::optional<std::string> fault;  ///< Why it stopped early.
  Grounds fault_grounds;
  Timeline timeline;  ///< Valid once the run has ended without a fault.
};

/// Starts each instruction on its unit, in any core, when its waits are over.
class Sequencer : public sc_core::sc_module, public Supervisor {
 public:
  /// Called now and then with the share of the instructions that have retired.
  std::function<void(double)> on_progress;
  /// Called with each instruction, before anything can overwrite what it wrote.
  std::function<void(const Task&)> on_retirement;

  SC_HAS_PROCESS(Sequencer);
  Sequencer(const sc_core::sc_module_name& name, const isa::Hardware& hardware);

  /// Adds a core.
  void connect(const Units& units) { units_.push_back(units); }

  /// Begins at the first clock edge that is at least `delay` away.
  void run(const isa::Program& program, const sc_core::sc_time& delay);

  const sc_core::sc_event& ended() const { return ended_; }
  const RunReport& report() const { return report_; }

  void retire(const Task& task) override;
  void offer(std::int32_t core) override;
  void fault(const Task& task, const Error& problem) override;

 private:
  void dispatch();
  void start_ready(std::int32_t core, isa::Queue queue);
  bool waits_for_others(const isa::Instruction& instruction);
  void end();

  Clock clock_;
  bool output_blocks_engine_;
  std::vector<Units> units_;  ///< By core.
  const isa::Program* program_ = nullptr;
  std::vector<Queues> queues_;  ///< By core.
  // A bit for each core: those that may have something to start, and those that wait for others.
  std::uint64_t due_ = 0;
  std::uint64_t waiting_ = 0;
  int64_t running_ = 0;
  int64_t first_cycle_ = 0;
  RunReport report_;
  sc_core::sc_event wake_;
  sc_core::sc_event ended_;
};

}  // namespace stridesim::models
