#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

namespace stridesim::cli {

/// Writes to standard output. A failure, such as a full disk, is an Error.
void print(std::string_view text);

/// Writes "stridesim: KIND: message" to standard error, without its control characters.
void complain(std::string_view kind, std::string_view message);
void warn(const std::string& message);

/// The command that is running, quoted for a shell, with `stridesim` as its first word.
std::string command_line();
void record_command_line(std::span<const char* const> argv);

/// A line on standard error that appears once work has taken a second, if that is a terminal.
/// Forked children may call `show`; the line goes when the parent's object does.
class ProgressLine {
 public:
  explicit ProgressLine(std::string_view activity) : activity_(activity) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(double share);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_due() const;

  std::string activity_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::seconds(1);
  bool shown_ = false;
};

}  // namespace stridesim::cli
