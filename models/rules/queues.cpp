#include "models/rules/queues.hpp"

#include <fmt/core.h>

#include <span>

#include "base/text.hpp"

namespace stridesim::models {

using isa::Queue;

namespace {

void prefetch(const isa::Instruction& instruction) {
  constexpr std::size_t kLineBytes = 64;
  for (std::size_t offset = 0; offset < sizeof instruction; offset += kLineBytes)
    __builtin_prefetch(reinterpret_cast<const std::byte*>(&instruction) + offset);
}

}  // namespace

std::string describe_instruction(const isa::Program& program, int64_t index) {
  const isa::Instruction& instruction = program.instructions[index];
  return fmt::format("instruction {} ({}, layer '{}')", index,
                     name_of(isa::queue_of(instruction.operation)),
                     printable(program.layers.at(instruction.layer).name));
}

std::vector<Queues> Queues::deal(const isa::Program& program, std::size_t cores) {
  std::vector<Queues> all(cores, Queues(program));
  for (int64_t index = 0; const isa::Instruction& instruction : program.instructions)
    all[instruction.core].members_[isa::queue_of(instruction.operation)].push_back(index++);
  for (Queues& queues : all) {
    for (const Queue queue : all_of<Queue>()) queues.look_ahead(queue);
  }
  return all;
}

bool Queues::has_engine_turn(Queue queue, int64_t index) const {
  if (queue != Queue::conv && queue != Queue::output) return true;
  const Queue other = queue == Queue::conv ? Queue::output : Queue::conv;
  const auto unfinished = std::span(members_[other]).subspan(retired_[other]);
  return unfinished.empty() || unfinished.front() > index;
}

void Queues::start(Queue queue) {
  ++started_[queue];
  look_ahead(queue);
}

void Queues::look_ahead(Queue queue) {
  const auto left = std::span(members_[queue]).subspan(started_[queue]);
  if (left.empty()) return next_waits_[queue].values.fill(kLargest);
  next_waits_[queue] = program_.instructions[left[0]].waits;
  // A program is far larger than the cache, and the CPU cannot guess a queue's way through it.
  if (left.size() > 1) prefetch(program_.instructions[left[1]]);
}

std::string Queues::describe_blocked() const {
  std::vector<std::string> reasons;
  for (const Queue queue : all_of<Queue>()) {
    if (started_[queue] == std::ssize(members_[queue])) continue;
    const int64_t index = members_[queue][started_[queue]];
    const isa::QueueCounts& waits = program_.instructions[index].waits;
    for (const Queue other : all_of<Queue>()) {
      if (retired_[other] >= waits[other]) continue;
      reasons.push_back(fmt::format(
          "the {} queue, at {}, waits for {} to retire {} and it has retired {}", name_of(queue),
          describe_instruction(program_, index), name_of(other), waits[other], retired_[other]));
    }
  }
  return joined(reasons, "; ");
}

}  // namespace stridesim::models
