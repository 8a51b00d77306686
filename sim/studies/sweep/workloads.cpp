#include "studies/sweep/workloads.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

#include "base/reads.hpp"
#include "base/text.hpp"
#include "compiler/pipeline.hpp"
#include "formats/workload.hpp"
#include "studies/sweep/hash.hpp"

namespace stridesim::studies::sweep {
namespace {

std::string file_name_of(const std::string& path) { return std::filesystem::path(path).filename(); }

Workload load_and_hash(const std::string& name_or_path, const Sizes& sizes) {
  Workload workload;
  workload.name_or_path = name_or_path;
  std::string files = file_name_of(name_or_path);
  std::set<std::string> versions;  // Each tensor opens its file of external data again.
  const auto add_file = [&](const OpenedFile& file) {
    if (!file.version.empty() && !versions.insert(file.version).second) return;
    files += fmt::format("/{}/{}", file_name_of(file.path), hash_of_parts(file.show));
  };
  observe_reads({.on_open = add_file}, [&] {
    workload.network =
        formats::load_workload(name_or_path, {.sizes = sizes, .size_names = &workload.size_names});
  });
  workload.sizes = sizes_among(sizes, workload.size_names);
  workload.hash = hash_of(files);
  return workload;
}

std::optional<Workload> try_load(const std::string& name_or_path, const Sizes& sizes) {
  try {
    return load_and_hash(name_or_path, sizes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A range of sizes may start below the least that the network takes, so its end is tried too.
Workload load_for(const Sweep& sweep, const std::string& name_or_path) {
  const Sizes first = sweep.point(0).sizes;
  const Sizes last = sweep.point(sweep.point_count() - 1).sizes;
  try {
    return load_and_hash(name_or_path, first);
  } catch (const Error& error) {
    if (auto loaded = last == first ? std::nullopt : try_load(name_or_path, last))
      return *std::move(loaded);
    if (std::string_view(error.what()).find("with --dim") == std::string_view::npos) throw;
    throw Error("", std::string(error.what()) + ". In a sweep, give it an axis `dim.NAME`");
  }
}

void require_size_names(const Sweep& sweep, const std::vector<Workload>& workloads) {
  std::set<std::string> known;
  for (const Workload& workload : workloads)
    known.insert(workload.size_names.begin(), workload.size_names.end());
  for (const auto& [name, size] : sweep.point(0).sizes) {
    if (known.contains(name)) continue;
    throw Error("dim." + name,
                known.empty()
                    ? "no workload has a dynamic size"
                    : "no workload has that size; their dynamic sizes are: " + joined(known, ", "));
  }
}

}  // namespace

std::vector<Workload> load_workloads(const Sweep& sweep) {
  std::vector<Workload> workloads;
  workloads.reserve(sweep.workloads.size());
  for (const std::string& workload : sweep.workloads)
    workloads.push_back(load_for(sweep, workload));
  require_size_names(sweep, workloads);
  return workloads;
}

Sizes sizes_among(Sizes sizes, const std::set<std::string>& names) {
  std::erase_if(sizes, [&](const auto& size) { return !names.contains(size.first); });
  return sizes;
}

graph::Graph network_at(const Workload& workload, const Sizes& sizes) {
  if (sizes_among(sizes, workload.size_names) == workload.sizes) return workload.network;
  const auto require_same_files = [&](const std::optional<Workload>& now) {
    if (!now || now->hash != workload.hash)
      throw std::runtime_error(workload.name_or_path + ": it changed during the sweep");
  };
  try {
    std::optional<Workload> resized = load_and_hash(workload.name_or_path, sizes);
    require_same_files(resized);
    return std::move(resized->network);
  } catch (const Error&) {
    require_same_files(try_load(workload.name_or_path, workload.sizes));
    throw;
  }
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
