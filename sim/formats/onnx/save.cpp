#include "formats/onnx/save.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/onnx/external_data.hpp"
#include "formats/onnx/walk.hpp"

namespace stridesim::formats {
namespace {

namespace fs = std::filesystem;

/// For each file of external data, the strings in the model that name it.
using DataFiles = std::map<fs::path, std::vector<std::string*>>;

DataFiles data_files(onnx::ModelProto& model, const fs::path& folder) {
  DataFiles files;
  for_each_part<onnx::TensorProto>(model, [&](const onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    // The walk is read-only, but the model is ours to change.
    for (auto& entry : *const_cast<onnx::TensorProto&>(tensor).mutable_external_data()) {
      if (entry.key() != "location") continue;
      const fs::path file = within(fmt::format("external data '{}'", entry.value()),
                                   [&] { return locate_external(entry.value(), folder); });
      files[file].push_back(entry.mutable_value());
    }
  });
  return files;
}

void copy_atomically(const fs::path& from, const std::string& to) {
  const std::string draft = fmt::format("{}.{}.part", to, getpid());
  std::error_code failure;
  fs::create_directories(fs::absolute(to).parent_path(), failure);
  if (!failure) fs::copy_file(from, draft, failure);
  if (!failure) fs::rename(draft, to, failure);
  if (!failure) return;
  unlink(draft.c_str());
  throw Error(to, "cannot write it: " + failure.message());
}

}  // namespace

std::vector<std::string> save_onnx_model(onnx::ModelProto& model, const std::string& source,
                                         const std::string& path) {
  const auto resolved = [](const fs::path& file) {
    std::error_code failure;  // A path that cannot be resolved cannot be written either.
    return fs::weakly_canonical(fs::absolute(file), failure);
  };
  const fs::path folder = resolved(fs::absolute(source).parent_path());
  const DataFiles files = within(source, [&] { return data_files(model, folder); });
  const auto protect_source = [&](const std::string& target) {
    if (resolved(target) != resolved(source) && !files.contains(resolved(target))) return;
    throw Error(target, "it is part of the source model; choose another name for the output");
  };
  protect_source(path);

  std::map<std::string, fs::path> copies;
  if (resolved(fs::absolute(path).parent_path()) != folder) {
    for (const auto& [file, locations] : files) {
      const std::string copy =
          path + (copies.empty() ? ".data" : fmt::format(".{}.data", copies.size()));
      protect_source(copy);
      copies[copy] = file;
      for (std::string* location : locations) *location = fs::path(copy).filename();
    }
  }
  if (model.ByteSizeLong() > std::numeric_limits<int>::max()) {
    throw Error(path, "it would pass ONNX's limit of 2 GiB; save the source with external data");
  }
  std::vector<std::string> written;
  for (const auto& [copy, file] : copies) {
    copy_atomically(file, copy);
    written.push_back(copy);
  }
  write_file(path, model.SerializeAsString());
  return written;
}

}  // namespace stridesim::formats
