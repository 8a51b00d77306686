#include "studies/sweep/workloads.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/reads.hpp"
#include "compiler/pipeline.hpp"
#include "formats/workload.hpp"
#include "studies/sweep/hash.hpp"

namespace stridesim::studies::sweep {
namespace {

std::string file_name_of(const std::string& path) { return std::filesystem::path(path).filename(); }

Workload load_and_hash(const std::string& name_or_path) {
  Workload workload;
  std::string files = file_name_of(name_or_path);
  std::set<std::string> versions;  // Each tensor opens its file of external data again.
  const auto add_file = [&](const OpenedFile& file) {
    if (!file.version.empty() && !versions.insert(file.version).second) return;
    files += fmt::format("/{}/{}", file_name_of(file.path), hash_of_parts(file.show));
  };
  observe_reads({.on_open = add_file},
                [&] { workload.network = formats::load_workload(name_or_path); });
  workload.hash = hash_of(files);
  return workload;
}

}  // namespace

std::vector<Workload> load_workloads(const Sweep& sweep) {
  std::vector<Workload> workloads;
  workloads.reserve(sweep.workloads.size());
  for (const std::string& workload : sweep.workloads) workloads.push_back(load_and_hash(workload));
  return workloads;
}

std::vector<std::string> assumptions_of(const graph::Graph& network, const isa::Hardware& hardware,
                                        Precision precision) {
  std::vector<std::string> assumed;
  if (!compiler::has_values(network, hardware, precision))
    assumed.emplace_back("float networks quantised to integers");
  if (!hardware.weights_sparsity.is_dense())
    assumed.push_back("weights pruned to " + sparsity_text(hardware.weights_sparsity));
  if (hardware.weights_bits)
    assumed.push_back(fmt::format("{}-bit weights", *hardware.weights_bits));
  if (hardware.weights_compression > 1)
    assumed.push_back(fmt::format("weights that compress {} times", hardware.weights_compression));
  return assumed;
}

}  // namespace stridesim::studies::sweep
