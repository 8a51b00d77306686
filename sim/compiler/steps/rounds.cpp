#include "compiler/steps/rounds.hpp"

#include <numeric>
#include <utility>

namespace stridesim::compiler {
namespace {

/// Where those of some `rows` end that read only the first `written_bytes`.
int64_t end_of_ready_rows(const Cut& cut, const Reach& read, Range rows, int64_t written_bytes) {
  const auto are_ready = [&](int64_t end) { return cut.end(read, end - 1) <= written_bytes; };
  if (rows.count == 0 || are_ready(rows.end())) return rows.end();
  int64_t ready = rows.first;
  for (int64_t unready = rows.end(); unready - ready > 1;) {
    const int64_t middle = std::midpoint(ready, unready);
    (are_ready(middle) ? ready : unready) = middle;
  }
  return ready;
}

}  // namespace

std::vector<Rounds::Wait> Rounds::waits_of(const Step& step, const Cut& cut) const {
  std::vector<Wait> waits;
  for (const Reach& read : cut.reaches) {
    const auto known = uses_.find(read.view.storage);
    if (read.writes || known == uses_.end()) continue;
    for (const Use& use : known->second) {
      // A step on another unit than its producer stays a round behind, so that the two overlap.
      const bool shares_unit = worker_of(members_[use.step].step->work) == worker_of(step.work);
      if (use.reach->writes) waits.push_back({&read, use, shares_unit ? 0 : 1});
    }
  }
  return waits;
}

void Rounds::add(const Step& step, const Cut& cut) {
  const std::vector<Wait> waits = waits_of(step, cut);
  const int64_t rows = cut.rows();
  Member member{&step, &cut, ceil_div(rows, stripes_)};
  member.done.reserve(stripes_ + members_.size() + 1);
  for (int64_t round = 0, done = 0; done < rows; ++round) {
    // A step that waits for none keeps to the group's pace, and so sets that of the others.
    const int64_t most =
        waits.empty() ? ceil_div((round + 1) * rows, stripes_) : done + member.stripe_rows;
    int64_t end = std::min(rows, most);
    for (const Wait& wait : waits)
      end = end_of_ready_rows(cut, *wait.read, {done, end - done},
                              next_byte(wait.write, round - wait.lag));
    member.done.push_back(done = end);
  }
  member.uses = &uses_[step.result];
  for (const Reach& reach : cut.reaches) {
    if (const auto known = uses_.find(reach.view.storage); known != uses_.end())
      known->second.push_back({members_.size(), &reach});
  }
  members_.push_back(std::move(member));
}

Range Rounds::rounds_of(std::size_t step) const {
  const std::vector<int64_t>& done = members_[step].done;
  const int64_t first = std::ranges::upper_bound(done, 0) - done.begin();
  return {first, std::ssize(done) - first};
}

Range Rounds::rows(std::size_t step, int64_t round) const {
  const int64_t first = members_[step].done_after(round - 1);
  return {first, members_[step].done_after(round) - first};
}

int64_t Rounds::finished_bytes(const Ring& ring, int64_t round) const {
  int64_t end = kLargest;
  for (const Use& use : uses_.at(ring.storage)) {
    if (use.reach->writes) end = std::min(end, next_byte(use, round));
  }
  return end == kLargest ? storages_[ring.storage].bytes : end / ring.cell_bytes * ring.cell_bytes;
}

std::optional<Ring> Rounds::ring_of(std::size_t step, schedule::Home home,
                                    std::size_t steps) const {
  const Member& writer = members_[step];
  const StorageId id = writer.step->result;
  const bool is_stored = home == schedule::Home::memory;
  if (writer.step->continues || !storages_[id].may_roll ||
      (!is_stored && home != schedule::Home::stripes))
    return std::nullopt;
  std::span<const Use> uses = *writer.uses;
  while (uses.back().step >= steps) uses = uses.first(uses.size() - 1);
  if (is_stored) {
    const bool is_finished = storages_[id].last_write <= members_[steps - 1].step->time;
    const bool rolls =
        std::ranges::all_of(uses, [](const Use& use) { return use.reach->cell_bytes > 0; });
    if (uses.size() == 1 || !is_finished || !rolls || writer.cut->has_planes) return std::nullopt;
  }
  if (std::exchange(writer.ring_uses, uses.size()) != uses.size() ||
      writer.ring.is_stored != is_stored)
    writer.ring = size_ring(id, uses, is_stored);
  return writer.ring;
}

Ring Rounds::size_ring(StorageId id, std::span<const Use> uses, bool is_stored) const {
  const int64_t bytes = storages_[id].bytes;
  Ring ring{.storage = id, .cell_bytes = 1, .is_stored = is_stored};
  const Ring whole{id, bytes, bytes, 0, is_stored};
  int64_t rounds = 0;
  for (const Use& use : uses) {
    const Reach& reach = *use.reach;
    if (reach.cell_bytes == 0) return whole;
    ring.cell_bytes = std::lcm(ring.cell_bytes, reach.cell_bytes);
    if (ring.cell_bytes >= bytes) return whole;
    // One write must not straddle two laps.
    if (reach.writes) ring.cell_bytes = std::lcm(ring.cell_bytes, reach.cell_bytes * reach.extent);
    if (!reach.writes)
      ring.lead_bytes = std::max(ring.lead_bytes, (reach.extent - 1) * reach.pitch);
    rounds = std::max(rounds, std::ssize(members_[use.step].done));
  }
  for (int64_t round = 0; round < rounds; ++round) {
    // The store of the round before may still be under way.
    int64_t low = is_stored ? finished_bytes(ring, round - 2) : kLargest;
    int64_t high = 0;
    for (const Use& use : uses) {
      const Member& member = members_[use.step];
      low = std::min(low, next_byte(use, round - 1));
      if (const int64_t done = member.done_after(round); done > 0)
        high = std::max(high, member.cut->end(*use.reach, done - 1));
    }
    ring.lap_bytes = std::max(
        ring.lap_bytes, round_up(high, ring.cell_bytes) - low / ring.cell_bytes * ring.cell_bytes);
    if (ring.bytes() >= bytes) return whole;
  }
  return ring.bytes() < bytes ? ring : whole;
}

bool is_inside(const Storage& storage, const Step& first, const Step& last) {
  return storage.may_keep && storage.may_roll && storage.first_write >= first.time &&
         storage.last_use <= last.time;
}

}  // namespace stridesim::compiler
