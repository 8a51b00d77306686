#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "isa/program/footprint.hpp"

namespace stridesim::isa {

/// Which bytes of one address space have been written. Only a page with gaps has a bitmap.
class WrittenBytes {
 public:
  static constexpr int64_t kPageBytes = 16384;

  void add(const Access& access);

  /// The address of a byte of `access` that was never added.
  std::optional<int64_t> find_missing(const Access& access) const;

  bool has_any(const Access& access) const;

 private:
  static constexpr std::size_t kWordBits = 64;
  using Bitmap = std::array<std::uint64_t, kPageBytes / kWordBits>;

  /// Its ranges are offsets, and never empty.
  struct Page {
    void add(std::size_t begin, std::size_t end);
    std::optional<int64_t> find_missing(std::size_t begin, std::size_t end) const;
    bool has_any(std::size_t begin, std::size_t end) const;
    void set_bits(std::size_t begin, std::size_t end);

    std::size_t prefix = 0;        ///< The offset of the first byte that is not written.
    std::unique_ptr<Bitmap> bits;  ///< For the bytes after that, if some are written.
  };

  void add(std::size_t begin, std::size_t end);
  std::optional<int64_t> find_missing(std::size_t begin, std::size_t end) const;
  bool hull_is_written(const Access& access) const;

  std::vector<Page> pages_;  ///< Up to the highest address written.
};

}  // namespace stridesim::isa
