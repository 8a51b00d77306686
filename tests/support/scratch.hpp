#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/files.hpp"

namespace stridesim::test {

/// A temporary folder that lasts as long as the object.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "stridesim-XXXXXX";
    ensure(mkdtemp(pattern.data()) != nullptr, "cannot make a temporary folder");
    root_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(root_); }

  std::string path(std::string_view name) const { return root_ / name; }

  /// Writes a file and gives its path.
  std::string write(std::string_view name, std::string_view content) const {
    write_file(path(name), content);
    return path(name);
  }

 private:
  std::filesystem::path root_;
};

}  // namespace stridesim::test
