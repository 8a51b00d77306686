#pragma once

#include <vector>

#include "base/strided.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::models {

/// The bytes of the whole lines that `bytes` at `address` touch. A line is a power of two.
constexpr int64_t whole_line_bytes(int64_t address, int64_t bytes, int64_t line_bytes) {
  return ((address + bytes + line_bytes - 1) & -line_bytes) - (address & -line_bytes);
}

/// One memory request. It may span gaps between the runs that it serves.
struct Request {
  int64_t address = 0;
  int64_t bytes = 0;
  int64_t sram_words = 0;
};

/// The part of a run that one request carries.
struct Piece {
  int64_t offset = 0;  ///< In the request.
  int64_t sram_address = 0;
  int64_t bytes = 0;
};

/// Cuts and joins the runs of strided copies into memory requests, one at a time.
class RequestStream {
 public:
  explicit RequestStream(const isa::Hardware& hardware) : hardware_(hardware) {}

  /// Starts on `copies`, whose source side is the memory and whose target side is the SRAM.
  void open(std::vector<StridedCopy> copies, bool spans_gaps = true);

  bool empty() const { return copy_ == copies_.size(); }

  /// Whether the next request is the first of a descriptor.
  bool needs_setup() const { return runs_left_ == 0; }

  /// Takes the next request, adding what it carries to `pieces` unless that is null.
  Request take(std::vector<Piece>* pieces);

 private:
  void enter_copy();
  void next_run();
  bool joins(const Request& request) const;

  const isa::Hardware& hardware_;
  std::vector<StridedCopy> copies_;
  bool spans_gaps_ = true;
  std::size_t copy_ = 0;
  std::vector<int64_t> turns_;  ///< Of each level of the current copy.
  int64_t descriptor_runs_ = 0;
  int64_t runs_left_ = 0;  ///< In the current descriptor.
  int64_t memory_run_ = 0;
  int64_t sram_run_ = 0;
  int64_t taken_bytes_ = 0;  ///< Of the current run.
};

}  // namespace stridesim::models
