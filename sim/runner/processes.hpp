#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/integers.hpp"
#include "stridesim/error.hpp"

namespace stridesim::runner {

/// How a job in a child process ended.
struct Outcome {
  enum class Status {
    done,
    refused,  ///< It threw an Error.
    out_of_memory,
    crashed,  ///< It threw anything else, or died.
    timed_out,
  };

  Status status = Status::done;
  std::string text;  ///< What the job returned, or the reason.
  Grounds grounds;   ///< Of a refusal.

  /// What the job returned. Throws an InternalFault for a crash or a time-out, and else an Error.
  const std::string& value() const;
};

/// A refusal as bytes, for passing between processes of one build.
std::string serialise(const Error& refusal);
Error deserialise_refusal(std::string_view bytes);

struct ProcessOptions {
  int64_t workers = 0;         ///< 0 for every core that this process may use.
  double timeout_seconds = 0;  ///< For each job; 0 for none.
};

/// Runs job(0) to job(count − 1), each in a forked child of its own, and calls `finished` here as
/// each ends, in any order. Children die with this process, or when `finished` throws.
void run_in_processes(int64_t count, const std::function<std::string(int64_t)>& job,
                      const std::function<void(int64_t, Outcome)>& finished,
                      const ProcessOptions& options = {});

}  // namespace stridesim::runner
