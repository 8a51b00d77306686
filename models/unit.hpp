#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"
#include "models/timeline.hpp"
#include "stridesim/error.hpp"

// What the sequencer and the units know of each other.
namespace stridesim::models {

/// An instruction in the hands of a unit.
struct Task {
  int64_t index = 0;
  isa::Queue queue = isa::Queue::load;
  const isa::Operation* operation = nullptr;
  Record* record = nullptr;
  std::int32_t core = 0;
};

class Unit {
 public:
  virtual ~Unit() = default;

  /// Whether the next instruction of `queue` could start now.
  virtual bool accepts(isa::Queue queue) const = 0;

  /// Throws an Error, having started nothing, if the unit cannot do the task.
  virtual void start(const Task& task) = 0;
};

/// Those of one core.
using Units = PerEnum<isa::Queue, Unit*>;

class Supervisor {
 public:
  virtual ~Supervisor() = default;

  virtual void retire(const Task& task) = 0;

  /// A unit of that core can take another instruction, though it has retired none.
  virtual void offer(std::int32_t core) = 0;

  /// Nothing more starts. The tasks under way, this one included, must still retire.
  virtual void fault(const Task& task, const Error& problem) = 0;
};

class Sram;

/// What every unit is wired to.
struct Wiring {
  const isa::Hardware& hardware;
  Mode mode;
  Supervisor& supervisor;
  Sram& sram;
};

}  // namespace stridesim::models
