#include "runner/processes.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace stridesim::runner {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kWatchSeconds = 0.1;

/// Measures time limits. It is read at least every kWatchSeconds, so a much longer gap means that
/// the command was suspended, as by Ctrl-Z. That is no fault of a job's, and does not count.
class RunningClock {
 public:
  double seconds() {
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return seconds_ +=
           std::min(std::chrono::duration<double>(last_ - before).count(), 3 * kWatchSeconds);
  }

 private:
  Clock::time_point last_ = Clock::now();
  double seconds_ = 0;
};

Outcome attempt(const std::function<std::string()>& job) {
  try {
    return {Outcome::Status::done, job()};
  } catch (const Error& error) {
    return {Outcome::Status::refused, serialise(error)};
  } catch (const std::bad_alloc&) {
    return {Outcome::Status::out_of_memory, "out of memory; --timing-only needs much less"};
  } catch (const std::exception& fault) {
    return {Outcome::Status::crashed, fault.what()};
  } catch (...) {
    return {Outcome::Status::crashed, "an exception of unknown type"};
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

/// The child's whole life. It sends the outcome's text, then the status as one byte, and leaves by
/// _exit, since the objects and exit handlers that it inherited are the parent's.
[[noreturn]] void serve(const std::function<std::string()>& job, int pipe, pid_t parent) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  const Outcome outcome = attempt(job);
  const char status = static_cast<char>(outcome.status);
  std::fflush(nullptr);
  _exit(write_all(pipe, outcome.text) && write_all(pipe, {&status, 1}) ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE);
}

Error cannot_start(int error_number) {
  return {"",
          fmt::format("cannot start a process: {}", std::strerror(error_number)),
          {RefusalKind::host}};
}

/// A running job. Destroying it ends the process.
class Child {
 public:
  Child(int64_t index, double start_seconds, const std::function<std::string()>& job)
      : index_(index), start_seconds_(start_seconds) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw cannot_start(errno);
    std::fflush(nullptr);  // Or the child would print the buffered text a second time.
    const pid_t parent = getpid();
    pid_ = fork();
    const int fork_error = errno;
    if (pid_ <= 0) close(ends[0]);
    if (pid_ == 0) serve(job, ends[1], parent);
    close(ends[1]);
    if (pid_ < 0) throw cannot_start(fork_error);
    pipe_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      reap();
    }
    close(pipe_);
  }

  int64_t index() const { return index_; }
  int pipe() const { return pipe_; }
  double start_seconds() const { return start_seconds_; }

  /// Takes what is in the pipe, and gives the outcome once that was all.
  std::optional<Outcome> receive() {
    std::array<char, 65'536> chunk;
    const ssize_t bytes = read(pipe_, chunk.data(), chunk.size());
    if (bytes > 0) received_.append(chunk.data(), bytes);
    if (bytes > 0 || (bytes < 0 && errno == EINTR)) return std::nullopt;
    return conclude(reap());
  }

 private:
  int reap() {
    int wait_status = 0;
    while (waitpid(pid_, &wait_status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return wait_status;
  }

  Outcome conclude(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
      return {Outcome::Status::crashed,
              fmt::format("a child process died: {}", strsignal(WTERMSIG(wait_status)))};
    }
    if (WEXITSTATUS(wait_status) != EXIT_SUCCESS || received_.empty()) {
      return {Outcome::Status::crashed,
              fmt::format("a child process left with status {} and no result",
                          WEXITSTATUS(wait_status))};
    }
    const auto status = static_cast<Outcome::Status>(received_.back());
    received_.pop_back();
    if (status != Outcome::Status::refused) return {status, std::move(received_)};
    const Error refusal = deserialise_refusal(received_);
    return {status, refusal.what(), refusal.grounds()};
  }

  int64_t index_;
  double start_seconds_;
  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string received_;
};

int64_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return sysconf(_SC_NPROCESSORS_ONLN);
  return CPU_COUNT(&cores);
}

/// Sleeps until a child has sent something, or it is time to check the time limit.
std::vector<pollfd> await_any(const std::list<Child>& children, double timeout_seconds) {
  std::vector<pollfd> pipes;
  pipes.reserve(children.size());
  for (const Child& child : children) pipes.push_back({.fd = child.pipe(), .events = POLLIN});
  const double wait_seconds = std::min(timeout_seconds, kWatchSeconds);
  const int wait_ms = timeout_seconds > 0 ? static_cast<int>(std::ceil(wait_seconds * 1000)) : -1;
  const int ready = poll(pipes.data(), pipes.size(), wait_ms);
  ensure(ready >= 0 || errno == EINTR, "cannot wait for the child processes");
  return pipes;
}

}  // namespace

const std::string& Outcome::value() const {
  if (status == Outcome::Status::refused) throw Error("", text, grounds);
  if (status == Outcome::Status::out_of_memory) throw Error("", text, {RefusalKind::host});
  ensure(status == Outcome::Status::done, text);
  return text;
}

// The kind as one byte, the key, a line end, then the message.
std::string serialise(const Error& refusal) {
  return static_cast<char>(refusal.grounds().kind) + refusal.grounds().key + '\n' + refusal.what();
}

Error deserialise_refusal(std::string_view bytes) {
  const std::size_t key_end = bytes.find('\n', 1);
  return {"",
          std::string(bytes.substr(key_end + 1)),
          {static_cast<RefusalKind>(bytes.front()), std::string(bytes.substr(1, key_end - 1))}};
}

void run_in_processes(int64_t count, const std::function<std::string(int64_t)>& job,
                      const std::function<void(int64_t, Outcome)>& finished,
                      const ProcessOptions& options) {
  const int64_t workers = options.workers > 0 ? options.workers : usable_cores();
  const double limit_seconds = options.timeout_seconds;
  RunningClock clock;
  std::list<Child> children;
  for (int64_t next = 0; next < count || !children.empty();) {
    for (; next < count && std::ssize(children) < workers; ++next) {
      children.emplace_back(next, clock.seconds(), [&] { return job(next); });
    }
    auto position = children.begin();
    for (const pollfd& pipe : await_any(children, limit_seconds)) {
      const auto child = position++;
      std::optional<Outcome> outcome;
      if (pipe.revents != 0) {
        outcome = child->receive();
      } else if (limit_seconds > 0 && clock.seconds() - child->start_seconds() >= limit_seconds) {
        outcome = {Outcome::Status::timed_out, fmt::format("no result after {} s", limit_seconds)};
      }
      if (!outcome) continue;
      const int64_t index = child->index();
      children.erase(child);
      finished(index, std::move(*outcome));
    }
  }
}

}  // namespace stridesim::runner
