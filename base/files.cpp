#include "base/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/stream_file.hpp"
#include "base/text.hpp"

namespace stridesim {

namespace fs = std::filesystem;

std::string read_file(const std::string& path, int64_t limit_bytes) {
  std::error_code failure;
  const auto bytes = static_cast<int64_t>(fs::file_size(path, failure));
  if (failure) throw Error(path, "cannot read it: " + failure.message());
  if (bytes > limit_bytes) {
    throw Error(path, fmt::format("it holds {} bytes; the limit is {}", bytes, limit_bytes));
  }
  std::string content(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), bytes)) {
    throw Error(path, fmt::format("cannot read it: {}", std::strerror(errno)));
  }
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  write_stream(path, [&](std::ostream& file) { file.write(content.data(), std::ssize(content)); });
}

void write_stream(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::error_code failure;
  const fs::file_status existing = fs::status(path, failure);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    throw Error(path, "cannot write it: it is not a regular file");
  }
  fs::create_directories(fs::absolute(path).parent_path(), failure);
  if (failure) throw Error(path, "cannot make its folder: " + failure.message());

  const std::string draft = fmt::format("{}.{}.part", path, getpid());
  std::ofstream file(draft, std::ios::binary);
  write(file);
  file.close();
  if (file) {
    fs::rename(draft, path, failure);
  } else {
    failure.assign(errno, std::generic_category());
  }
  if (failure) {
    unlink(draft.c_str());
    throw Error(path, "cannot write it: " + failure.message());
  }
}

std::string extension_of(const std::string& path) {
  return lower_case(fs::path(path).extension().string());
}

}  // namespace stridesim
