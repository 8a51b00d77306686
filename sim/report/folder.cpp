#include "report/folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/tensor/file.hpp"
#include "report/csv.hpp"
#include "report/html.hpp"
#include "report/json.hpp"

namespace stridesim::report {
namespace {

namespace fs = std::filesystem;

void require_writable(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw Error(folder, "cannot make the folder: " + failure.message());
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    throw Error(folder, fmt::format("cannot write in the folder: {}", std::strerror(errno)));
  }
}

void remove_file(const fs::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw Error(path, fmt::format("cannot replace it: {}", std::strerror(errno)));
  }
}

bool is_numbered_output(const fs::path& path) {
  return path.extension() == ".npy" &&
         path.stem().string().find_first_not_of("0123456789") == std::string::npos;
}

void write_page_and_result(const fs::path& folder, const std::string& json) {
  write_file(folder / "report.html", html_page(json));
  write_file(folder / "result.json", json);
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path) : root_(path) {
  require_writable(root_);
  if (fs::exists(root_ / "outputs")) require_writable(root_ / "outputs");
}

void OutputFolder::remove_earlier_results() const {
  remove_file(root_ / "result.json");
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / "outputs", absent)) {
    if (is_numbered_output(entry.path())) remove_file(entry.path());
  }
}

void OutputFolder::write(const runner::Result& result) const {
  remove_earlier_results();
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    formats::save_npy(root_ / "outputs" / fmt::format("{}.npy", i), result.outputs[i]);
  }
  write_file(root_ / "layers.csv", layers_csv(result));
  write_page_and_result(root_, json_text(result));
}

void OutputFolder::write(const studies::Comparison& comparison) const {
  remove_earlier_results();
  write_file(root_ / "layers.csv", layers_csv(comparison));
  write_page_and_result(root_, json_text(comparison));
}

}  // namespace stridesim::report
