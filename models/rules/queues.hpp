#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/program/program.hpp"

namespace stridesim::models {

/// "instruction 12 (conv, layer 'stem')".
std::string describe_instruction(const isa::Program& program, int64_t index);

/// One core's instructions, dealt into its in-order queues, and how far each has come.
class Queues {
 public:
  /// One for each core.
  static std::vector<Queues> deal(const isa::Program& program, std::size_t cores);

  /// The next instruction of `queue`, if there is one and its waits on this core are over.
  std::optional<int64_t> ready(isa::Queue queue) const {
    for (const isa::Queue other : all_of<isa::Queue>()) {
      if (retired_[other] < next_waits_[queue][other]) return std::nullopt;
    }
    return members_[queue][started_[queue]];
  }

  /// Whether the instruction `index` of `queue` could start if conv and output were one queue.
  bool has_engine_turn(isa::Queue queue, int64_t index) const;

  void start(isa::Queue queue);
  void retire(isa::Queue queue) { ++retired_[queue]; }

  int64_t retired(isa::Queue queue) const { return retired_[queue]; }

  /// Whether everything that started has retired.
  bool idle(isa::Queue queue) const { return started_[queue] == retired_[queue]; }

  /// Each queue that has instructions left, and what it waits for.
  std::string describe_blocked() const;

 private:
  explicit Queues(const isa::Program& program) : program_(program) {}

  void look_ahead(isa::Queue queue);

  const isa::Program& program_;
  PerEnum<isa::Queue, std::vector<int64_t>> members_;
  PerEnum<isa::Queue, isa::QueueCounts> next_waits_;  ///< Endless for a queue that is used up.
  isa::QueueCounts started_;
  isa::QueueCounts retired_;
};

}  // namespace stridesim::models
