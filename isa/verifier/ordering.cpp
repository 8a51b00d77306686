#include "isa/verifier/ordering.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "isa/verifier/limits.hpp"

namespace stridesim::isa {
namespace {

constexpr auto kQueues = all_of<Queue>();

}  // namespace

void LastTouch::assign(int64_t begin, int64_t end, InstructionIndex instruction) {
  auto next = by_end_.upper_bound(begin);
  if (next != by_end_.end() && next->second.begin < begin) {
    by_end_.emplace_hint(next, begin, next->second);
  }
  while (next != by_end_.end() && next->first <= end) next = by_end_.erase(next);
  if (next != by_end_.end()) next->second.begin = std::max(next->second.begin, end);
  by_end_.emplace_hint(next, end, Touch{begin, instruction});
}

std::optional<Conflict> LastTouch::find(int64_t begin, int64_t end, InstructionIndex unretired) {
  auto next = by_end_.upper_bound(begin);
  while (next != by_end_.end() && next->second.begin < end) {
    const Touch& touch = next->second;
    if (touch.instruction >= unretired) {
      return Conflict{touch.instruction, std::max(begin, touch.begin)};
    }
    next = by_end_.erase(next);
  }
  return std::nullopt;
}

void LastTouch::drop_before(InstructionIndex unretired) {
  std::erase_if(by_end_, [&](const auto& item) { return item.second.instruction < unretired; });
}

void AccessLog::append(const Access& access, InstructionIndex instruction, std::size_t operand) {
  entries_.push_back(
      {access.begin(), access.end(), instruction, static_cast<std::int32_t>(operand)});
}

std::optional<Conflict> AccessLog::find(const Access& access, Queue observer,
                                        InstructionIndex unretired,
                                        std::span<const Instruction> program) {
  std::optional<Conflict> conflict;
  View& view = views_[observer];
  while (entries_[view.first].instruction < unretired) ++view.first;
  if (!hulls_collide(access, view, unretired)) return conflict;

  index_bytes(view, unretired, program);
  for_each_run(access.runs, [&](int64_t at, int64_t) {
    if (!conflict) conflict = view.bytes.find(at, at + access.runs.run_bytes, unretired);
  });
  return conflict;
}

bool AccessLog::hulls_collide(const Access& access, View& view, InstructionIndex unretired) const {
  // Double buffering leaves only a few entries unordered, and scanning those beats any index.
  constexpr std::size_t kScanLimit = 32;
  const int64_t begin = access.begin();
  const int64_t end = access.end();
  const auto unordered = std::span(entries_).subspan(view.first);
  if (unordered.size() <= kScanLimit) {
    return std::ranges::any_of(unordered,
                               [&](const Entry& e) { return e.begin < end && begin < e.end; });
  }
  for (std::size_t i = std::max(view.first, view.next_hull); i < entries_.size(); ++i) {
    view.hulls.assign(entries_[i].begin, entries_[i].end, entries_[i].instruction);
  }
  view.next_hull = entries_.size();
  return view.hulls.find(begin, end, unretired).has_value();
}

void AccessLog::index_bytes(View& view, InstructionIndex unretired,
                            std::span<const Instruction> program) const {
  if (view.bytes.size() > 2 * view.size_after_sweep) {
    view.bytes.drop_before(unretired);
    view.size_after_sweep = view.bytes.size();
  }
  Footprints footprints;
  std::span<const Access> accesses;
  InstructionIndex owner = -1;
  for (std::size_t i = std::max(view.first, view.next_bytes); i < entries_.size(); ++i) {
    if (entries_[i].instruction != owner) {
      owner = entries_[i].instruction;
      accesses = footprints.of(program[owner].operation);
    }
    const StridedCopy& runs = accesses[entries_[i].operand].runs;
    if (view.bytes.size() + runs.runs() > kInterleavedRunLimit) {
      throw Error("", fmt::format("it interleaves with more than {} runs of another queue; wait "
                                  "for that queue",
                                  kInterleavedRunLimit));
    }
    for_each_run(runs,
                 [&](int64_t at, int64_t) { view.bytes.assign(at, at + runs.run_bytes, owner); });
  }
  view.next_bytes = entries_.size();
}

void Ordering::check(InstructionIndex index, std::span<const Access> accesses) {
  const Queue queue = queue_of(program_[index].operation);
  // A queue starts in order, so what its last instruction waited for still holds.
  Clock clock = at_retirement_[queue].empty() ? Clock{} : at_retirement_[queue].back();
  apply_waits(program_[index].waits, clock);
  clock[queue] = index + 1;  // A queue's own accesses are in order too.
  for (std::size_t operand = 0; operand < accesses.size(); ++operand) {
    const Access& access = accesses[operand];
    check_access(access, queue, clock, /*against_writes=*/true);
    if (access.writes) check_access(access, queue, clock, /*against_writes=*/false);
    Logs& logs = (access.writes ? writes_ : reads_)[access.space];
    logs.by_queue[queue].append(access, index, operand);
    logs.ends[queue] = index + 1;
  }
  at_retirement_[queue].push_back(clock);
}

void Ordering::apply_waits(const QueueCounts& waits, Clock& clock) const {
  for (const Queue awaited : kQueues) {
    const int64_t count = waits[awaited];
    if (count == 0) continue;
    const std::vector<Clock>& earlier = at_retirement_[awaited];
    if (count < 0 || count > std::ssize(earlier)) {
      throw Error("", fmt::format("it waits for {} instructions of the {} queue, which has {} "
                                  "earlier ones",
                                  count, name_of(awaited), earlier.size()));
    }
    clock.merge(earlier[count - 1]);
  }
}

void Ordering::check_access(const Access& access, Queue queue, const Clock& clock,
                            bool against_writes) {
  Logs& logs = (against_writes ? writes_ : reads_)[access.space];
  if (clock.covers(logs.ends)) return;
  for (const Queue other : kQueues) {
    if (logs.ends[other] <= clock[other]) continue;
    const std::optional<Conflict> conflict =
        logs.by_queue[other].find(access, queue, clock[other], program_);
    if (conflict) refuse(access, *conflict, against_writes);
  }
}

void Ordering::refuse(const Access& access, const Conflict& conflict, bool other_writes) const {
  const Queue other = queue_of(program_[conflict.instruction].operation);
  const auto count = std::ranges::count_if(
      at_retirement_[other], [&](const Clock& c) { return c[other] <= conflict.instruction + 1; });
  throw Error("", fmt::format("it {} {} address {}, which instruction {} {}, and no wait orders "
                              "the two; add waits=({}={})",
                              access.writes ? "writes" : "reads", name_of(access.space),
                              conflict.address, conflict.instruction,
                              other_writes ? "writes" : "reads", name_of(other), count));
}

}  // namespace stridesim::isa
