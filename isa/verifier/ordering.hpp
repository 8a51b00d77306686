#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "isa/program/footprint.hpp"
#include "isa/program/vector_clock.hpp"

namespace stridesim::isa {

/// An instruction's index in its program.
using InstructionIndex = VectorClock::Position;

/// An earlier instruction that may still be running and touches `address`.
struct Conflict {
  InstructionIndex instruction = 0;
  int64_t address = 0;
};

/// For each address, the last instruction of one queue to touch it.
class LastTouch {
 public:
  void assign(int64_t begin, int64_t end, InstructionIndex instruction);

  /// A touch in the range by an instruction from `unretired` on. Older touches that it meets are
  /// dropped, so `unretired` must never fall; that keeps the amortised time logarithmic.
  std::optional<Conflict> find(int64_t begin, int64_t end, InstructionIndex unretired);

  /// Calls `visit` with each touch in the range.
  template <class Visit>
  void for_each(int64_t begin, int64_t end, Visit visit) const {
    for (auto next = by_end_.upper_bound(begin); next != by_end_.end() && next->second.begin < end;
         ++next)
      visit(Conflict{next->second.instruction, std::max(begin, next->second.begin)});
  }

  void drop_before(InstructionIndex unretired);
  int64_t size() const { return std::ssize(by_end_); }

 private:
  struct Touch {
    int64_t begin = 0;
    InstructionIndex instruction = 0;
  };
  std::map<int64_t, Touch> by_end_;
};

/// The reads, or the writes, of one queue in one space.
class AccessLog {
 public:
  void append(const Access& access, InstructionIndex instruction, std::size_t operand);

  /// An overlap of `access`, made by `observer`, with an instruction from `unretired` on, of which
  /// there must be some.
  std::optional<Conflict> find(const Access& access, Queue observer, InstructionIndex unretired,
                               std::span<const Instruction> program);

 private:
  struct Entry {
    int64_t begin = 0;
    int64_t end = 0;
    InstructionIndex instruction = 0;
    std::int32_t operand = 0;  ///< Its place in the footprint.
  };

  /// What one other queue has not waited for. Entries are indexed only on demand, and once.
  struct View {
    std::size_t first = 0;
    LastTouch hulls;
    std::size_t next_hull = 0;
    LastTouch bytes;
    std::size_t next_bytes = 0;
    int64_t size_after_sweep = 0;
  };

  bool hulls_collide(const Access& access, View& view, InstructionIndex unretired) const;
  void index_bytes(View& view, InstructionIndex unretired,
                   std::span<const Instruction> program) const;

  std::vector<Entry> entries_;
  PerEnum<Queue, View> views_;
};

/// Follows the instructions of one core with vector clocks, and refuses waits and overlaps that
/// leave it unordered.
class Ordering {
 public:
  explicit Ordering(std::span<const Instruction> program) : program_(program) {}

  /// Takes each instruction in turn, with its footprint.
  void check(InstructionIndex index, std::span<const Access> accesses);

 private:
  /// For each queue: its instructions below this index have retired.
  using Clock = VectorClock;

  /// The reads, or the writes, in one space.
  struct Logs {
    Clock ends;  ///< Each queue's entries lie below this index.
    PerEnum<Queue, AccessLog> by_queue;
  };

  void apply_waits(const QueueCounts& waits, Clock& clock) const;
  void check_access(const Access& access, Queue queue, const Clock& clock, bool against_writes);
  [[noreturn]] void refuse(const Access& access, const Conflict& conflict, bool other_writes) const;

  std::span<const Instruction> program_;
  PerEnum<Queue, std::vector<Clock>> at_retirement_;
  PerEnum<Space, Logs> reads_;
  PerEnum<Space, Logs> writes_;
};

}  // namespace stridesim::isa
