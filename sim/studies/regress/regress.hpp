#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "studies/regress/verdict.hpp"

namespace stridesim::studies::regress {

inline constexpr int64_t kCaseLimit = 1'000'000;

struct Request {
  int64_t cases = 1;
  int64_t seed = 1;
  std::vector<std::string> models;  ///< The cases take these in turn, if there are any.
  Pins pins;
  std::string folder;        ///< Receives the workloads of the shrunk failures.
  int64_t shrink_limit = 3;  ///< How many failures are shrunk, from the first.
  Lower lower;
  std::function<void(double)> progress;
};

/// A failure, made as small as it would go.
struct Reproduction {
  int64_t index = 0;
  Case shrunk;
  Finding finding;
  std::string workload;  ///< The file written, or the user's model.
  std::string command;
};

struct Coverage {
  std::string_view group;
  std::string name;
  int64_t cases = 0;  ///< Those that were compared: a refused case covers nothing.
};

struct Regression {
  int64_t seed = 0;
  std::vector<Finding> cases;  ///< Each one's summary, in order.
  std::vector<Coverage> coverage;
  std::map<std::pair<std::string, std::string>, int64_t> refusals;  ///< Cases, by key and variant.
  std::vector<Reproduction> reproductions;

  int64_t count(Status status) const;
  int64_t failures() const { return count(Status::wrong_value) + count(Status::fault); }
};

/// Runs the cases on all cores, then shrinks the first failures. Refuses a request of which the
/// hardware can run no case, as that would prove nothing.
Regression run_regression(const Request& request);

}  // namespace stridesim::studies::regress
