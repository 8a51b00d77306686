#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace stridesim::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::string& recorded_line() {
  static std::string line;
  return line;
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("standard output", fmt::format("cannot write it: {}", std::strerror(errno)));
  }
}

void complain(std::string_view kind, std::string_view message) {
  std::string text = fmt::format("stridesim: {}: ", kind);
  for (const std::string_view line : split(message, '\n')) text += printable(line) + '\n';
  std::fputs(text.c_str(), stderr);
}

void warn(const std::string& message) { complain("warning", message); }

std::string command_line() { return recorded_line(); }

void record_command_line(std::span<const char* const> argv) {
  std::string& line = recorded_line() = "stridesim";
  for (std::size_t i = 1; i < argv.size(); ++i) line += ' ' + shell_quoted(argv[i]);
}

ProgressLine::~ProgressLine() {
  if (shown_ || is_due()) std::fputs(kClearLine, stderr);  // If it is due, a child may have drawn.
}

bool ProgressLine::is_due() const { return Clock::now() >= next_ && isatty(STDERR_FILENO) != 0; }

void ProgressLine::show(double share) {
  if (!is_due()) return;
  std::string line = fmt::format("{}{} {:.0f}%", kClearLine, activity_, share * 100);
  if (share > 0) {
    const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
    const auto left = static_cast<int64_t>(spent * (1 - share) / share);
    line += fmt::format(", about {}:{:02} left", left / 60, left % 60);
  }
  std::fputs(line.c_str(), stderr);
  next_ = Clock::now() + std::chrono::milliseconds(200);
  shown_ = true;
}

}  // namespace stridesim::cli
