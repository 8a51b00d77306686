#include "models/memory/cache.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace stridesim::models {

Cache::Cache(const isa::Hardware& hardware, std::unique_ptr<MemoryTiming> memory)
    : memory_(std::move(memory)),
      line_bytes_(hardware.cache_line_bytes()),
      ways_(hardware.system_cache_ways),
      sets_(hardware.system_cache_bytes / line_bytes_ / ways_),
      latency_cycles_(hardware.system_cache_latency_cycles),
      line_cycles_(as_real(line_bytes_) / hardware.system_cache_bytes_per_cycle),
      lines_(sets_ * ways_) {}

int64_t Cache::answer(const MemoryAccess& access, int64_t arrival) {
  const int64_t cycle = arrival + latency_cycles_;
  const int64_t end = access.address + access.bytes;
  const Run lines{access.address / line_bytes_,
                  ceil_div(end, line_bytes_) - access.address / line_bytes_};
  port_free_ = std::max(port_free_, as_real(cycle)) + as_real(lines.count) * line_cycles_;
  int64_t done = isa::whole_cycles(port_free_);
  fills_.clear();
  evictions_.clear();
  for (int64_t number = lines.first; number < lines.first + lines.count; ++number) {
    Line* found = find(number);
    Line& line = touch(number, found);
    const bool is_replaced = access.writes && number * line_bytes_ >= access.address &&
                             (number + 1) * line_bytes_ <= end;
    if (found == nullptr && !is_replaced) append(fills_, number);
    line.is_dirty = line.is_dirty || access.writes;
    done = std::max(done, line.ready);
  }
  for (const Run run : fills_) {
    const int64_t filled = move(/*writes=*/false, run, cycle);
    for (int64_t number = run.first; number < run.first + run.count; ++number) {
      if (Line* line = find(number)) line->ready = filled;
    }
    done = std::max(done, filled);
  }
  // There is no buffer for them, so a request waits until the lines in its way have left.
  for (const Run run : evictions_) done = std::max(done, move(/*writes=*/true, run, cycle));
  return done;
}

DramUse Cache::take_use() {
  DramUse use = std::exchange(use_, {});
  use.activates = memory_->take_use().activates;
  use.is_cached = true;
  return use;
}

Cache::Line* Cache::find(int64_t number) {
  const std::span set = std::span(lines_).subspan(number % sets_ * ways_, ways_);
  const auto line = std::ranges::find(set, number, &Line::number);
  return line == set.end() ? nullptr : &*line;
}

Cache::Line& Cache::touch(int64_t number, Line* line) {
  Line* first = &lines_[number % sets_ * ways_];
  if (line == nullptr) {
    line = first + ways_ - 1;
    if (line->is_dirty) append(evictions_, line->number);
    *line = {number};
  }
  std::rotate(first, line, line + 1);
  return *first;
}

int64_t Cache::move(bool writes, Run run, int64_t cycle) {
  (writes ? use_.write_bytes : use_.read_bytes) += run.count * line_bytes_;
  return memory_->answer({writes, run.first * line_bytes_, run.count * line_bytes_}, cycle);
}

void Cache::append(std::vector<Run>& runs, int64_t number) {
  if (runs.empty() || runs.back().first + runs.back().count != number) runs.push_back({number});
  ++runs.back().count;
}

}  // namespace stridesim::models
