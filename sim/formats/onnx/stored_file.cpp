#include "formats/onnx/stored_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace stridesim::formats {
namespace {

Error unreadable(const std::string& path) {
  return {path, fmt::format("cannot read it: {}", std::strerror(errno))};
}

int open_to_read(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw unreadable(path);
  return descriptor;
}

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool is_same_time(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

}  // namespace

StoredFile::StoredFile(std::string path)
    : path_(std::move(path)), descriptor_(open_to_read(path_)) {
  fstat(descriptor_, &opened_);
}

StoredFile::StoredFile(std::string path, bool held) : StoredFile(std::move(path)) {
  note_opened({path_, version(), [this](const ByteSink& sink) { show(sink); }});
  if (!held) close(std::exchange(descriptor_, -1));
}

StoredFile::~StoredFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string StoredFile::version() const {
  return fmt::format("{} {} {} {}.{} {}", opened_.st_dev, opened_.st_ino, opened_.st_size,
                     opened_.st_ctim.tv_sec, opened_.st_ctim.tv_nsec, path_);
}

void StoredFile::show(const ByteSink& sink) const {
  constexpr int64_t kPartBytes = 1 << 18;
  std::string part;
  for (int64_t offset = 0; offset < bytes(); offset += kPartBytes) {
    part.resize(std::min(kPartBytes, bytes() - offset));
    read(offset, std::as_writable_bytes(std::span(part)));
    sink(part);
  }
}

void StoredFile::read(int64_t offset_bytes, std::span<std::byte> target) const {
  try {
    read_or_refuse(offset_bytes, target);
  } catch (const Error& failure) {
    note_failed_read(failure);
    throw;
  }
}

void StoredFile::read_or_refuse(int64_t offset_bytes, std::span<std::byte> target) const {
  if (descriptor_ < 0) {
    const StoredFile again(path_);
    require_unchanged(again.descriptor_);
    return again.read_or_refuse(offset_bytes, target);
  }
  while (!target.empty()) {
    const ssize_t got = pread(descriptor_, target.data(), target.size(), offset_bytes);
    if (got <= 0) break;
    target = target.subspan(got);
    offset_bytes += got;
  }
  // Afterwards, since a write sets the file's times before it changes any byte.
  require_unchanged();
  if (!target.empty()) throw unreadable(path_);
}

// A copy can put the old modification time back, but not the change time. That one also moves when
// the file is renamed or removed, which leaves its content as it was.
void StoredFile::require_unchanged(int descriptor) const {
  struct stat now {};
  struct stat named {};
  fstat(descriptor, &now);
  const bool keeps_name = stat(path_.c_str(), &named) == 0 && is_same_file(named, now);
  if (is_same_file(now, opened_) && now.st_size == opened_.st_size &&
      is_same_time(now.st_mtim, opened_.st_mtim) &&
      (!keeps_name || is_same_time(now.st_ctim, opened_.st_ctim))) {
    return;
  }
  throw Error(path_, "it changed during the run; run again once it is written");
}

}  // namespace stridesim::formats
