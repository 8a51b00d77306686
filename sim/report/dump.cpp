#include "report/dump.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/destination.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "formats/tensor/file.hpp"
#include "graph/evaluator.hpp"
#include "report/json.hpp"
#include "studies/checks/layers.hpp"

namespace stridesim::report {
namespace {

constexpr const char* kDumpIndex = "index.json";

/// A name can hold anything, so the number keeps files apart, and in the order of their making.
std::string dump_file_name(std::size_t number, std::string name) {
  constexpr std::size_t kLongest = 100;
  name.resize(std::min(name.size(), kLongest));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.') c = '_';
  }
  return fmt::format("{:05}-{}.npy", number, name);
}

bool is_dump_file(const std::filesystem::path& file) {
  const std::string name = file.string();
  const std::size_t digits = name.find_first_not_of("0123456789");
  return file.extension() == ".npy" && digits >= 5 && name[digits] == '-';
}

/// Only those that the folder's index lists, so that no other file of the user's is lost.
void remove_earlier_dump(const std::filesystem::path& folder) {
  const std::filesystem::path index = folder / kDumpIndex;
  if (!std::filesystem::is_regular_file(index)) return;
  std::ifstream file(index);
  const nlohmann::ordered_json earlier =
      nlohmann::ordered_json::parse(file, nullptr, /*allow_exceptions=*/false);
  remove_output(index);
  if (!earlier.is_object()) return;
  for (const nlohmann::ordered_json& entry : earlier) {
    const std::filesystem::path name = entry.is_string() ? entry.get<std::string>() : "";
    if (name == name.filename() && is_dump_file(name)) remove_output(folder / name);
  }
}

}  // namespace

void claim_dump(const std::string& folder) {
  if (folder.empty()) throw Error("", "it needs a folder's name");
  claim_output(std::filesystem::path(folder) / kDumpIndex);
  claim_outputs_in(folder, is_dump_file);
}

std::vector<std::string> write_dump(const std::string& folder, const studies::Observed& observed) {
  const std::filesystem::path root(folder);
  remove_earlier_dump(root);
  nlohmann::ordered_json index = nlohmann::ordered_json::object();
  const std::map<graph::ValueId, Tensor> completed = studies::complete_thinned(observed);
  std::vector<std::string> completed_names;
  std::map<std::pair<graph::ValueId, bool>, std::string> files;
  for (const auto& [name, id, is_channels_last] : *observed.source().names) {
    const bool is_completed = completed.contains(id);
    if (!observed.has(id) && !is_completed) continue;
    if (is_completed) completed_names.push_back(name);
    const auto [file, is_new] =
        files.try_emplace({id, is_channels_last}, dump_file_name(files.size(), name));
    index[name] = file->second;
    if (!is_new) continue;
    Tensor tensor = is_completed ? completed.at(id) : observed.read(id);
    if (is_channels_last)
      tensor = graph::evaluate(graph::Transpose{{0, 2, 3, 1}}, {&tensor}, tensor.type());
    formats::save_npy(root / file->second, tensor.converted(observed.source().values[id].type));
  }
  write_file(root / kDumpIndex, dumped(index));
  return completed_names;
}

}  // namespace stridesim::report
