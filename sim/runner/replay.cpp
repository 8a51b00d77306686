#include "runner/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"
#include "models/memory/dram/dram.hpp"

namespace stridesim::runner {
namespace {

constexpr std::size_t kInFlight = 32;
constexpr int64_t kTraceLimitBytes = int64_t{1} << 31;
constexpr int64_t kAddressLimit = int64_t{1} << 56;

LineRequest parse_request(std::string_view line) {
  constexpr std::string_view kSeparators = " \t,;";
  const std::size_t gap = line.find_first_of(kSeparators);
  const std::size_t number = line.find_first_not_of(kSeparators, gap);
  if (number == std::string_view::npos)
    throw Error("", "write R or W and an address, such as 'R 0x1000'");
  const LineRequest request{
      choose(line.substr(0, gap), spelled("R", "W", "read", "write")) % 2 == 1,
      parse_integer(line.substr(number))};
  if (request.address < 0 || request.address >= kAddressLimit)
    throw Error("", "the address is outside 0 to 2^56");
  return request;
}

}  // namespace

std::vector<LineRequest> parse_trace(std::string_view text) {
  std::vector<LineRequest> requests;
  for_each_line(text, [&](int64_t /*number*/, std::string_view line) {
    const std::string_view content = trimmed(line.substr(0, line.find('#')));
    if (!content.empty()) requests.push_back(parse_request(content));
  });
  if (requests.empty()) throw Error("", "it holds no requests");
  return requests;
}

std::vector<LineRequest> load_trace(const std::string& path) {
  const std::string text = read_file(path, kTraceLimitBytes);
  return within(path, [&] { return parse_trace(text); });
}

int64_t replay(std::span<const LineRequest> requests, const isa::Hardware& hardware) {
  if (hardware.has_cache() || hardware.memory_background_gb_per_s > 0) {
    throw Error("",
                "replay times the memory alone; set system.cache_bytes and "
                "memory.background_gb_per_s to 0");
  }
  const std::unique_ptr<models::MemoryTiming> memory =
      hardware.memory_device ? std::make_unique<models::dram::Dram>(hardware)
                             : models::make_memory_timing(hardware);
  const int64_t line_bytes = hardware.line_bytes();
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> answers;
  int64_t cycle = 0;
  int64_t last_answer = 0;
  for (const LineRequest& request : requests) {
    if (answers.size() == kInFlight) {
      cycle = std::max(cycle, answers.top() + 1);
      answers.pop();
    }
    const int64_t answer =
        memory->answer({request.writes, request.address & -line_bytes, line_bytes}, cycle++);
    answers.push(answer);
    last_answer = std::max(last_answer, answer);
  }
  return last_answer;
}

void TraceRecorder::add(bool writes, int64_t address, int64_t bytes) {
  if (std::ssize(text_) > kTraceLimitBytes) return;
  for (int64_t line = address & -line_bytes_; line < address + bytes; line += line_bytes_) {
    text_ += fmt::format("{} {:#x}\n", writes ? 'W' : 'R', line);
  }
}

std::string_view TraceRecorder::text() const {
  if (std::ssize(text_) > kTraceLimitBytes) {
    throw Error("", "the memory trace is over the limit of 2 GiB; trace a smaller workload");
  }
  return text_;
}

}  // namespace stridesim::runner
