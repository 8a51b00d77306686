#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "runner/result.hpp"
#include "studies/sweep/workloads.hpp"

namespace stridesim::studies::sweep {

enum class Status { ok, invalid, infeasible, pruned, crashed, timed_out, missing };
constexpr auto names_of(Status /*tag*/) {
  return spelled("ok", "invalid", "infeasible", "pruned", "crashed", "timed_out", "missing");
}

struct Record {
  Status status = Status::missing;
  std::string reason = "it has not been run";
  runner::Counters total;
  std::vector<std::string> assumptions;  ///< What the figures take on trust.
  std::vector<std::string> warnings;
  int64_t lower_bound_cycles = 0;  ///< No schedule that is open to the point is faster.

  /// Whether running the point again would end the same way.
  bool is_final() const { return status <= Status::pruned; }
};

/// A short hash of a design's hardware. It is the sum of its keys', so that of a design follows
/// from those of its steps without setting the design up.
using Fingerprint = std::uint64_t;
Fingerprint fingerprint_of(const isa::Hardware& hardware);
Fingerprint fingerprint_of(const isa::Hardware& hardware, std::string_view key);

/// The finished points of a sweep folder, a file each. A file is named by a hash of all that
/// decides it: this program's own bytes, the workload's files, and the resolved settings.
/// So no build reads another's points, and their format needs no migration.
class Store {
 public:
  Store(const Sweep& sweep, const std::vector<Workload>& workloads, const std::string& folder);

  std::string key_of(const Point& point) const;

  /// A file that cannot be read counts as missing.
  Record find(const Point& point) const;
  void save(const Point& point, const Record& record) const;

  /// Those of the hardware on which any point is stored.
  std::unordered_set<Fingerprint> fingerprints() const;

 private:
  std::filesystem::path path_of(const Point& point) const;

  std::filesystem::path folder_;
  std::vector<std::string> workload_hashes_;  ///< Each covers the program and the precision too.
  std::vector<std::set<std::string>> size_names_;  ///< By workload.
};

}  // namespace stridesim::studies::sweep
