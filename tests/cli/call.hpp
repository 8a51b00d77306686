#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "cli/cli.hpp"

// Calls the command line within the test's process.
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
  const int status = run(static_cast<int>(argv.size()), argv.data());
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
