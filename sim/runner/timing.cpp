#include "runner/timing.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <limits>

#include "base/error.hpp"
#include "isa/text/program_text.hpp"
#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "runner/simulate.hpp"

// The timer's standard input is a socket. Down it goes the program's text, then that of each part
// if it streams. Back come the outcome's text, and its status as one byte.
namespace stridesim::runner {
namespace {

constexpr char kEndOfText = '\0';  // The text form escapes it.

/// A pipe would raise SIGPIPE in the caller's program if the other end had died.
bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

/// A running timer. Destroying it ends the process.
class Timer {
 public:
  explicit Timer(std::string path) : path_(std::move(path)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const std::array<char*, 2> words{path_.data(), nullptr};
    const int failure = posix_spawn(&pid_, path_.c_str(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (failure == 0) return;
    close(socket_);
    refuse(failure);
  }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  ~Timer() {
    if (!has_left_) kill(pid_, SIGKILL);
    close(socket_);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  void send_text(const isa::ProgramFile& file) const {
    ensure(send_all(socket_, isa::print_program(file) + kEndOfText), path_ + " left early");
  }

  /// What it returns. Throws as Outcome::value does.
  std::string reply() {
    shutdown(socket_, SHUT_WR);
    std::string text;
    std::array<char, 65'536> chunk;
    for (ssize_t bytes = 1; bytes > 0 || (bytes < 0 && errno == EINTR);) {
      bytes = read(socket_, chunk.data(), chunk.size());
      if (bytes > 0) text.append(chunk.data(), bytes);
    }
    has_left_ = true;
    ensure(!text.empty(), path_ + " left with no result");
    const auto status = static_cast<Outcome::Status>(text.back());
    text.pop_back();
    if (status == Outcome::Status::refused) throw deserialise_refusal(text);
    return Outcome{status, std::move(text)}.value();
  }

 private:
  [[noreturn]] void refuse(int error_number) const {
    throw Error(path_,
                fmt::format("cannot start it: {}. It must lie beside the library, which needs it "
                            "once the process has a SystemC object",
                            std::strerror(error_number)),
                {RefusalKind::host});
  }

  std::string path_;
  pid_t pid_ = 0;
  int socket_ = -1;
  bool has_left_ = false;
};

/// Beside the file that holds this code, so that an install can be moved.
std::string timer_path() {
  Dl_info library{};
  ensure(dladdr(&kEndOfText, &library) != 0, "the library cannot find its own file");
  std::error_code unreadable;
  return std::filesystem::weakly_canonical(library.dli_fname, unreadable)
      .replace_filename(STRIDESIM_TIMER_NAME);
}

isa::ProgramFile receive_text() {
  std::string text;
  std::getline(std::cin, text, kEndOfText);
  return isa::parse_program(text);
}

bool has_more_text() { return std::cin.peek() != std::char_traits<char>::eof(); }

std::string time_received_program(int64_t /*job*/) {
  isa::ProgramFile file = receive_text();
  if (has_more_text()) {
    file.program.stream = [](const auto& visit) {
      while (has_more_text()) visit(receive_text().program);
    };
  }
  return serialise(simulate_here(file.program, file.hardware, {}));
}

}  // namespace

Result simulate_timing(const isa::Program& program, const isa::Hardware& hardware,
                       const std::function<void(double)>& progress) {
  // The command has no timer beside it, and a thread in it can only be a profiler's or the like.
  std::error_code unreadable;
  const bool avoids_threads =
      __libc_single_threaded == 0 && std::filesystem::exists(timer_path(), unreadable);
  const bool can_fork = !avoids_threads && can_simulate();
  return can_fork ? simulate(program, hardware, {.progress = progress})
                  : simulate_in_timer(timer_path(), program, hardware);
}

Result simulate_in_timer(const std::string& path, const isa::Program& program,
                         const isa::Hardware& hardware) {
  Timer timer(path);
  isa::ProgramFile first{program, hardware};
  first.program.stream = nullptr;
  timer.send_text(first);
  if (program.stream) {
    program.stream([&](const isa::Program& part) { timer.send_text({part, hardware}); });
  }
  return deserialise(timer.reply());
}

int serve_as_timer() {
  std::ios::sync_with_stdio(false);
  bool has_replied = false;
  run_in_processes(1, time_received_program, [&](int64_t /*job*/, const Outcome& outcome) {
    // After a fault, the caller is still sending.
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    const std::string text = outcome.status == Outcome::Status::refused
                                 ? serialise(Error("", outcome.text, outcome.grounds))
                                 : outcome.text;
    has_replied = send_all(STDIN_FILENO, text + static_cast<char>(outcome.status));
  });
  return has_replied ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace stridesim::runner
