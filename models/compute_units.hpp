#pragma once

#include <optional>

#include "models/clock.hpp"
#include "models/rules/delivery_credits.hpp"
#include "models/sram.hpp"
#include "models/unit.hpp"

namespace stridesim::models {

/// Runs one instruction at a time, for its own cycles or as long as the SRAM's ports make it.
class ComputeUnit : public sc_core::sc_module, public Unit {
 public:
  SC_HAS_PROCESS(ComputeUnit);
  ComputeUnit(const sc_core::sc_module_name& name, const Wiring& wiring);

  bool accepts(isa::Queue /*queue*/) const final { return !task_; }
  void start(const Task& task) final;

 protected:
  const isa::Hardware& hardware() const { return wiring_.hardware; }
  int64_t idle_cycles() const { return clock_.now() - finished_cycle_; }

 private:
  /// Throws an Error if the unit cannot do the operation.
  virtual isa::Demand demand(const isa::Operation& operation) = 0;
  /// Says whether fp16 made a finite result infinite. Throws an Error on operands without a result.
  virtual bool compute(const isa::Operation& operation, std::span<std::byte> sram) = 0;

  void finish();

  Wiring wiring_;
  Clock clock_;
  int64_t finished_cycle_ = 0;
  std::optional<Task> task_;
  sc_core::sc_event done_;
};

/// The array of multipliers, and its accumulators.
class ConvEngine final : public ComputeUnit {
 public:
  using ComputeUnit::ComputeUnit;

  /// Backs the first `bytes` of the accumulators with poison.
  void reset(int64_t bytes) { accumulators_.assign(bytes, kPoison); }
  std::span<const std::byte> accumulators() const { return accumulators_; }

 private:
  isa::Demand demand(const isa::Operation& operation) override;
  bool compute(const isa::Operation& operation, std::span<std::byte> sram) override;

  std::vector<std::byte> accumulators_;
};

/// Drains the engine's accumulators into the SRAM.
class OutputStage final : public ComputeUnit {
 public:
  OutputStage(const sc_core::sc_module_name& name, const Wiring& wiring, const ConvEngine& engine)
      : ComputeUnit(name, wiring), engine_(engine), credits_(wiring.hardware) {}

 private:
  isa::Demand demand(const isa::Operation& operation) override;
  bool compute(const isa::Operation& operation, std::span<std::byte> sram) override;

  const ConvEngine& engine_;
  DeliveryCredits credits_;
};

/// Any unit that works from SRAM to SRAM, as the vector unit does.
class SramUnit final : public ComputeUnit {
 public:
  using ComputeUnit::ComputeUnit;

 private:
  isa::Demand demand(const isa::Operation& operation) override;
  bool compute(const isa::Operation& operation, std::span<std::byte> sram) override;
};

}  // namespace stridesim::models
