#include "report/folder.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/destination.hpp"
#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "formats/tensor/file.hpp"
#include "report/comparison_set.hpp"
#include "report/csv.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

namespace fs = std::filesystem;

void require_writable(const fs::path& folder) {
  std::error_code failure;
  const fs::path followed = destination_of(folder).path;
  fs::create_directories(followed, failure);
  if (failure) throw Error(folder, "cannot make the folder: " + failure.message());
  if (access(followed.c_str(), W_OK | X_OK) != 0) {
    throw Error(folder, fmt::format("cannot write in the folder: {}", std::strerror(errno)));
  }
}

void remove_file(const fs::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw Error(path, fmt::format("cannot replace it: {}", std::strerror(errno)));
  }
}

constexpr const char* kOutputFiles = "output_files";

/// From the folder of the result.
std::string output_file(std::size_t index) { return fmt::format("outputs/{}.npy", index); }

/// How many outputs the folder's result lists. Any other file may be the user's own.
std::size_t listed_outputs(const fs::path& root) {
  std::error_code absent;
  if (!fs::is_regular_file(root / "result.json", absent)) return 0;
  std::ifstream file(root / "result.json");
  const auto earlier = nlohmann::ordered_json::parse(file, nullptr, /*allow_exceptions=*/false);
  if (!earlier.contains(kOutputFiles)) return 0;
  std::size_t count = 0;
  for (const nlohmann::ordered_json& name : earlier[kOutputFiles]) {
    if (name == output_file(count)) ++count;
  }
  return count;
}

void write_page_and_result(const fs::path& folder, const std::string& json) {
  write_file(folder / "report.html", html_page(json));
  write_file(folder / "result.json", json);
}

}  // namespace

void OutputFolder::claim_files(const fs::path& root) {
  for (const char* name : {"result.json", "report.html", "layers.csv"}) claim_output(root / name);
  for (std::size_t i = listed_outputs(root); i > 0; --i) claim_output(root / output_file(i - 1));
}

OutputFolder::OutputFolder(const std::string& path) : root_(path) {
  if (path.empty()) throw Error("", "it needs a folder's name");
  require_writable(root_);
  if (fs::exists(root_ / "outputs")) require_writable(root_ / "outputs");
}

void OutputFolder::claim_outputs(std::size_t count) const {
  for (std::size_t i = listed_outputs(root_); i < count; ++i) claim_output(root_ / output_file(i));
}

// Outputs that are about to be written again stay, since they may be symlinks or pipes.
void OutputFolder::remove_earlier_result(std::size_t output_count) const {
  const std::size_t listed = listed_outputs(root_);
  remove_output(root_ / "result.json");
  for (std::size_t i = output_count; i < listed; ++i) remove_file(root_ / output_file(i));
}

std::string OutputFolder::write(const runner::Result& result) const {
  remove_earlier_result(result.outputs.size());
  nlohmann::ordered_json json = runner::to_json(result);
  json[kOutputFiles] = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    formats::save_npy(root_ / output_file(i), result.outputs[i]);
    json[kOutputFiles].push_back(output_file(i));
  }
  write_file(root_ / "layers.csv", layers_csv(result));
  std::string text = dumped(json);
  write_page_and_result(root_, text);
  return text;
}

void OutputFolder::write(const studies::Comparison& comparison) const {
  remove_earlier_result(0);
  write_file(root_ / "layers.csv", layers_csv(comparison));
  write_page_and_result(root_, json_text(comparison));
}

void OutputFolder::write(std::span<const studies::Comparison> comparisons) const {
  remove_earlier_result(0);
  write_file(root_ / "layers.csv", layers_csv(comparisons));
  write_page_and_result(root_, set_json_text(comparisons));
}

}  // namespace stridesim::report
