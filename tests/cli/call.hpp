#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "cli/cli.hpp"
#include "runner/processes.hpp"

// Calls the command line. Each call has a process of its own, since `run` elaborates SystemC.
namespace stridesim::cli {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using testing::HasSubstr;

/// One Conv with stride > kernel, and one without.
inline constexpr std::string_view kNetwork = R"(
inputs: {x: [1, 4, 10, 10]}
layers:
  - {name: down, op: Conv, filters: 8, kernel: 2, stride: 3, pad: 1}
  - {name: plain, op: Conv, filters: 8, kernel: 3}
)";

struct Call {
  int status = 0;
  std::string out;
  std::string err;
};

inline Call call(const Words& words) {
  std::vector<const char*> argv = {"stridesim"};
  for (const std::string& word : words) argv.push_back(word.c_str());
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  int status = -1;
  runner::run_in_processes(
      1,
      [&](int64_t /*job*/) {
        return std::to_string(run(static_cast<int>(argv.size()), argv.data()));
      },
      [&](int64_t /*job*/, const runner::Outcome& outcome) {
        if (outcome.status == runner::Outcome::Status::done) status = std::stoi(outcome.text);
      });
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

inline Json result_of(Words words) {
  words.emplace_back("--json");
  const Call done = call(words);
  EXPECT_EQ(done.status, 0) << done.err;
  return Json::parse(done.out);
}

inline void expect_refusal(const Words& words, const std::string& cause) {
  const Call refused = call(words);
  EXPECT_EQ(refused.status, 2) << cause;
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr(cause));
}

}  // namespace stridesim::cli
