#pragma once

#include <cstddef>
#include <span>

#include "base/integers.hpp"

namespace stridesim::models {

/// Zeroed bytes that take the host's memory only where they are touched.
class Storage {
 public:
  explicit Storage(int64_t bytes);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace stridesim::models
