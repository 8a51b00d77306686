#include "cli/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"

namespace stridesim::cli {
namespace {

namespace fs = std::filesystem;

// Every task makes this file. With --quiet, nothing else tells a job that failed from one that was
// refused.
constexpr const char* kStarted = "started";

struct Reply {
  std::string output;
  bool succeeded = false;
};

/// The command's standard error goes to the user.
Reply call(const std::vector<std::string>& words) {
  std::string line = "exec";
  for (const std::string& word : words) line += " " + shell_quoted(word);
  std::FILE* pipe = popen(line.c_str(), "r");
  if (pipe == nullptr) throw Error(words.front(), "cannot start it");
  Reply reply;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;)
    reply.output += static_cast<char>(letter);
  reply.succeeded = pclose(pipe) == 0;
  return reply;
}

/// One of sbatch's options that takes a value, and the ways to give it.
struct SbatchOption {
  std::string letter;
  std::vector<std::string_view> names;  ///< With the abbreviations that sbatch takes.
  std::vector<const char*> variables;   ///< Of those that are set, sbatch takes the last.

  /// What sbatch would take: the last such option, or else the environment's. Empty for none.
  std::string value_in(const std::vector<std::string>& options) const {
    std::string value;
    for (const char* variable : variables) {
      if (const char* preset = std::getenv(variable)) value = preset;
    }
    for (auto option = options.begin(); option != options.end(); ++option) {
      const std::size_t equals = option->find('=');
      if (*option == letter || std::ranges::count(names, *option) > 0) {
        if (option + 1 != options.end()) value = *++option;
      } else if (std::ranges::count(names, option->substr(0, equals)) > 0) {
        value = option->substr(equals + 1);
      } else if (option->starts_with(letter)) {
        value = option->substr(letter.size());
      }
    }
    return value;
  }
};

/// Each task runs the shard of its index, so only the user's limit on tasks at a time is kept.
std::string array_of(int64_t tasks, const std::vector<std::string>& sbatch_options) {
  const SbatchOption option{"-a", {"--array", "--arra", "--arr", "--ar"}, {"SBATCH_ARRAY_INX"}};
  const std::string given = option.value_in(sbatch_options);
  const std::size_t throttle = std::min(given.find('%'), given.size());
  const std::string indices = fmt::format("0-{}", tasks - 1);
  if (throttle > 0 && given.substr(0, throttle) != indices) {
    warn(fmt::format("the array's indices are {}, not {}; --jobs sets their number", indices,
                     given.substr(0, throttle)));
  }
  return indices + given.substr(throttle);
}

/// From "name = 12" or "name=12,…", anywhere in the text.
std::optional<int64_t> number_after(std::string_view text, std::string_view name) {
  const std::size_t place = text.find(name);
  if (place == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(" =", place + name.size()), text.size()));
  return parse_integer(text.substr(0, text.find_first_not_of("0123456789")));
}

/// The most tasks in one array. An empty name is the local cluster.
int64_t largest_array_on(std::string_view cluster) {
  std::vector<std::string> words{"scontrol", "show", "config"};
  if (!cluster.empty()) words.insert(words.begin() + 1, fmt::format("--clusters={}", cluster));
  const std::string config = lower_case(call(words).output);
  const std::optional<int64_t> size = number_after(config, "maxarraysize");
  if (!size) {
    throw Error("--slurm", fmt::format("`{}` gave no MaxArraySize; is a cluster reachable?",
                                       joined(words, " ")));
  }
  return std::min(*size, number_after(config, "max_array_tasks").value_or(kLargest));
}

/// sbatch chooses among several clusters, so the array must suit them all.
int64_t largest_array(const std::vector<std::string>& sbatch_options) {
  const SbatchOption option{
      "-M", {"--clusters", "--cluster"}, {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}};
  const std::string clusters = option.value_in(sbatch_options);
  if (clusters == "all")
    throw Error("--sbatch", "name the clusters, so that their limits can be read");
  int64_t tasks = kLargest;
  for (const std::string_view cluster : split(clusters, ','))
    tasks = std::min(tasks, largest_array_on(cluster));
  return tasks;
}

/// In sbatch's file names a percent sign starts a pattern.
std::string without_patterns(const std::string& path) {
  std::string escaped;
  for (const char letter : path) escaped.append(letter == '%' ? 2 : 1, letter);
  return escaped;
}

}  // namespace

bool run_on_slurm(const SlurmJob& job) {
  const int64_t tasks = std::min(job.tasks, largest_array(job.sbatch_options));
  if (tasks < 1) throw Error("--slurm", "this cluster allows no job arrays; use --shard");
  const fs::path folder = fs::absolute(job.folder) / "slurm";
  claim_outputs_in(folder, [](const fs::path& name) {
    return name == "job.sh" || name == kStarted || name.extension() == ".log";
  });
  write_file(folder / "job.sh",
             fmt::format("#!/bin/sh\ntouch {}\ncd {} && exec {} sweep --out={} --shard "
                         "\"$SLURM_ARRAY_TASK_ID/{}\" "
                         "--jobs \"${{SLURM_CPUS_PER_TASK:-1}}\" {}\n",
                         shell_quoted((folder / kStarted).string()),
                         shell_quoted(fs::current_path().string()),
                         shell_quoted(fs::canonical("/proc/self/exe").string()),
                         shell_quoted(job.folder), tasks, shell_quoted(job.sweep)));

  std::vector<std::string> words{"sbatch", "--job-name=stridesim",
                                 "--output=" + without_patterns(folder) + "/%a.log"};
  words.insert(words.end(), job.sbatch_options.begin(), job.sbatch_options.end());
  words.insert(words.end(), {"--wait", "--parsable",
                             "--array=" + array_of(tasks, job.sbatch_options), folder / "job.sh"});
  remove_output(folder / kStarted);
  const Reply reply = call(words);
  if (!reply.succeeded && trimmed(reply.output).empty() && !fs::exists(folder / kStarted)) {
    throw Error("--slurm", "sbatch did not take the job");
  }
  return reply.succeeded;
}

}  // namespace stridesim::cli
