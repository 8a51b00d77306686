#pragma once

#include <tuple>
#include <vector>

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// The tensors that are in SRAM at one time, and where. They gather at its two ends, and a step's
/// buffers take the room between. No place depends on the SRAM's size, so what fits one SRAM fits
/// every larger one.
class KeptTensors {
 public:
  /// A search keeps no more, since placing a tensor takes time for each that is kept already.
  static constexpr int64_t kMost = 64;

  bool holds(StorageId id) const { return find(id) != nullptr; }
  int64_t count() const { return std::ssize(kept_); }
  void for_each(const auto& visit) const {
    for (const Kept& tensor : kept_) visit(tensor.storage);
  }

  /// A tensor that lies over several cores takes the same place in each.
  struct Part {
    int64_t cores = 1;
    int64_t bytes = 0;
  };

  /// Gives a step's result its home. Without a `part`, the first core has all of it.
  void add(const Step& step, schedule::Home home, const std::vector<Storage>& storages,
           std::optional<Part> part = {});

  /// Whether those that the step uses all lie over so many cores. With 0, none may be kept.
  bool suits(const Step& step, int64_t cores) const;

  /// Lets go of what no later step reads.
  void finish(const Step& step);

  /// What the tensors take at each end, with any holes among them.
  struct Ends {
    int64_t low_bytes = 0;
    int64_t high_bytes = 0;

    int64_t bytes() const { return low_bytes + high_bytes; }
  };
  Ends ends() const;

  int64_t bytes() const;

  Range range_of(StorageId id, int64_t sram_bytes) const;

  bool operator==(const KeptTensors&) const = default;

 private:
  struct Kept {
    bool high = false;
    int64_t offset = 0;  ///< From its end of the SRAM.
    int64_t bytes = 0;
    StorageId storage = kNoStorage;
    int64_t cores = 1;

    bool operator==(const Kept&) const = default;
    bool operator<(const Kept& other) const {
      return std::tie(high, offset, storage) < std::tie(other.high, other.offset, other.storage);
    }
  };

  const Kept* find(StorageId id) const;
  Kept first_fit(bool high, StorageId id, int64_t bytes) const;

  std::vector<Kept> kept_;  ///< In order.
};

/// The part of the SRAM that aligned addresses can use.
int64_t usable_sram_bytes(const isa::Hardware& hardware);

}  // namespace stridesim::compiler
