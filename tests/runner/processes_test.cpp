#include "runner/processes.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <map>

#include "tests/support/expect.hpp"

namespace stridesim::runner {
namespace {

using Status = Outcome::Status;
using testing::HasSubstr;

std::map<int64_t, Outcome> outcomes_of(int64_t count,
                                       const std::function<std::string(int64_t)>& job,
                                       const ProcessOptions& options = {}) {
  std::map<int64_t, Outcome> outcomes;
  run_in_processes(
      count, job, [&](int64_t i, Outcome outcome) { outcomes[i] = std::move(outcome); }, options);
  EXPECT_EQ(std::ssize(outcomes), count);
  return outcomes;
}

TEST(Processes, ReturnAnswersOfAnyLengthAndLeaveTheParentAlone) {
  int calls = 0;
  const auto answer = [](int64_t i) { return std::string(i * 100'000, static_cast<char>(i - 1)); };
  const auto outcomes = outcomes_of(7, [&](int64_t i) { return ++calls == 1 ? answer(i) : "?"; });
  for (const auto& [i, outcome] : outcomes) EXPECT_TRUE(outcome.value() == answer(i)) << i;
  EXPECT_EQ(calls, 0);
}

TEST(Processes, TellRefusalsFromCrashes) {
  const auto outcomes = outcomes_of(5, [](int64_t i) -> std::string {
    if (i == 0) throw Error("a.onnx", "too big");
    if (i == 1) throw std::bad_alloc();
    if (i == 2) throw std::out_of_range("a bug");
    if (i == 3) raise(SIGKILL);
    _exit(0);
  });
  EXPECT_THAT([&] { outcomes.at(0).value(); }, test::Refuses("a.onnx: too big"));
  EXPECT_THAT([&] { outcomes.at(1).value(); }, test::Refuses("out of memory"));
  EXPECT_THAT([&] { outcomes.at(2).value(); },
              testing::ThrowsMessage<InternalFault>(HasSubstr("a bug")));
  EXPECT_EQ(outcomes.at(1).status, Status::out_of_memory);
  EXPECT_EQ(outcomes.at(3).status, Status::crashed);
  EXPECT_EQ(outcomes.at(4).status, Status::crashed);
}

std::string hang_first(int64_t job) {
  if (job == 0) pause();
  return "done";
}

TEST(Processes, EndAJobThatIsOutOfTimeAndGoOn) {
  const auto outcomes = outcomes_of(2, hang_first, {.workers = 1, .timeout_seconds = 1});
  EXPECT_EQ(outcomes.at(0).status, Status::timed_out);
  EXPECT_EQ(outcomes.at(1).value(), "done");
}

TEST(Processes, DoNotCountTheTimeThatTheCommandWasSuspended) {
  const auto suspend_the_parent = [](int64_t) -> std::string {
    kill(getppid(), SIGSTOP);
    usleep(2'200'000);
    kill(getppid(), SIGCONT);
    usleep(300'000);
    return "done";
  };
  // Nested, so that the process which stops is not the test's own.
  const auto command = [&](int64_t) {
    return outcomes_of(1, suspend_the_parent, {.timeout_seconds = 2}).at(0).text;
  };
  EXPECT_EQ(outcomes_of(1, command).at(0).value(), "done");
}

TEST(Processes, DieWhenTheCallerThrows) {
  std::array<int, 2>
      ends{};  // The children inherit this pipe, which closes when the last has gone.
  ASSERT_EQ(pipe(ends.data()), 0);
  const auto give_up = [](int64_t, const Outcome&) { throw Error("", "enough"); };
  EXPECT_THAT([&] { run_in_processes(2, hang_first, give_up, {.workers = 2}); },
              test::Refuses("enough"));
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 0);
  close(ends[0]);
}

}  // namespace
}  // namespace stridesim::runner
