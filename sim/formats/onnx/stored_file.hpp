#pragma once

#include <sys/stat.h>

#include <memory>
#include <span>
#include <string>

#include "base/integers.hpp"
#include "base/reads.hpp"

namespace stridesim::formats {

/// A file whose weights are read long after its structure, and perhaps by a forked process. It
/// gives the content that it had when it was opened, or else refuses.
class StoredFile {
 public:
  /// A file that is `held` stays open, and so outlives its name. A model can have more files of
  /// external data than a process can hold.
  StoredFile(std::string path, bool held);
  StoredFile(const StoredFile&) = delete;
  StoredFile& operator=(const StoredFile&) = delete;
  ~StoredFile();

  int64_t bytes() const { return opened_.st_size; }
  /// Of a file that is held.
  int descriptor() const { return descriptor_; }

  void read(int64_t offset_bytes, std::span<std::byte> target) const;
  /// Of a file that is held.
  void require_unchanged() const { require_unchanged(descriptor_); }

 private:
  explicit StoredFile(std::string path);

  std::string version() const;
  void show(const ByteSink& sink) const;
  void read_or_refuse(int64_t offset_bytes, std::span<std::byte> target) const;
  void require_unchanged(int descriptor) const;

  std::string path_;
  int descriptor_ = -1;
  struct stat opened_ {};
};

/// A stretch of such a file.
struct StoredBytes {
  std::shared_ptr<const StoredFile> file;
  int64_t offset = 0;
  int64_t count = 0;
};

}  // namespace stridesim::formats
