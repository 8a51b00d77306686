#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "isa/footprint.hpp"

namespace stridesim::isa {

/// Which bytes of one address space have been written. Only a partly written page has a bitmap.
class WrittenBytes {
 public:
  static constexpr int64_t kPageBytes = 16384;

  void add(const Access& access);

  /// The address of a byte of `access` that was never added.
  std::optional<int64_t> find_missing(const Access& access) const;

 private:
  static constexpr int64_t kWordBits = 64;
  static constexpr int64_t kPageWords = kPageBytes / kWordBits;
  using Bitmap = std::array<std::uint64_t, kPageWords>;

  struct Page {
    int64_t full_words = 0;
    std::unique_ptr<Bitmap> bits;
  };

  static void add(Page& page, int64_t begin, int64_t end);
  void add(int64_t begin, int64_t end);
  std::optional<int64_t> find_missing(int64_t begin, int64_t end) const;
  bool hull_is_written(const Access& access) const;

  std::vector<Page> pages_;  ///< Up to the highest address written.
};

}  // namespace stridesim::isa
