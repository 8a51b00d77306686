#include "base/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>

#include "base/destination.hpp"
#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/reads.hpp"
#include "base/stream_file.hpp"
#include "base/text.hpp"

namespace stridesim {
namespace {

namespace fs = std::filesystem;
using Writer = std::function<void(std::ostream&)>;

/// Lets a std::ostream write to a C file, which can also stand for an open descriptor.
class CFileBuffer : public std::streambuf {
 public:
  explicit CFileBuffer(std::FILE* file) : file_(file) {}

 private:
  int_type overflow(int_type letter) override { return std::fputc(letter, file_); }

  std::streamsize xsputn(const char* text, std::streamsize size) override {
    return size == 0 ? 0 : static_cast<std::streamsize>(std::fwrite(text, 1, size, file_));
  }

  std::FILE* file_;
};

Error write_failure() { return {"", fmt::format("cannot write it: {}", std::strerror(errno))}; }

/// `opened` is null if the file could not be opened.
void write_and_close(std::FILE* opened, const Writer& write) {
  if (opened == nullptr) throw write_failure();
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(opened, std::fclose);
  CFileBuffer buffer(opened);
  std::ostream stream(&buffer);
  write(stream);
  if (!stream || std::fclose(file.release()) != 0) throw write_failure();
}

void write_in_place(const Destination& to, const Writer& write) {
  write_and_close(
      to.descriptor ? fdopen(dup(*to.descriptor), "wb") : std::fopen(to.path.c_str(), "wb"), write);
}

void replace_atomically(const fs::path& path, const Writer& write) {
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  if (failure) throw Error("", "cannot make its folder: " + failure.message());

  // Two machines on one shared folder can have the same process id, so the name is random.
  std::random_device entropy;
  const std::string draft =
      fmt::format("{}.{:08x}{:08x}.part", path.string(), entropy(), entropy());
  try {
    write_and_close(std::fopen(draft.c_str(), "wb"), write);
    if (std::rename(draft.c_str(), path.c_str()) != 0) throw write_failure();
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

std::string read_file(const std::string& path, int64_t limit_bytes) {
  note_input(path);
  std::string content = read_own_file(path, limit_bytes);
  note_opened({.path = path, .show = [&](const ByteSink& sink) { sink(content); }});
  return content;
}

std::string read_own_file(const std::string& path, int64_t limit_bytes) {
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

void write_stream(const std::string& path, const Writer& write) {
  require_file_name(path);
  require_not_an_input(path);
  const Destination to = destination_of(path);
  within(path,
         [&] { to.is_stream ? write_in_place(to, write) : replace_atomically(to.path, write); });
}

void remove_output(const std::string& path) {
  require_not_an_input(path);
  const Destination to = destination_of(path);
  if (!to.is_stream && unlink(to.path.c_str()) != 0 && errno != ENOENT) {
    throw Error(path, fmt::format("cannot replace it: {}", std::strerror(errno)));
  }
}

std::string extension_of(const std::string& path) {
  return lower_case(fs::path(path).extension().string());
}

}  // namespace stridesim
