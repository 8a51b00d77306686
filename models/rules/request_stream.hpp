#pragma once

#include <vector>

#include "isa/cost/weights.hpp"
#include "models/rules/stream_work.hpp"

namespace stridesim::models {

/// One memory request, with the padding that comes before it. It may span gaps between its runs.
struct Request {
  int64_t address = 0;
  int64_t bytes = 0;       ///< 0 for the padding at a transfer's end, which asks for nothing.
  int64_t line_bytes = 0;  ///< Of the whole lines that it touches.
  int64_t stored_address = 0;
  int64_t stored_bytes = 0;  ///< 0 unless its bytes are compressed, to this many at that address.
  StreamWork work;
};

/// Cuts and joins a transfer's runs into memory requests, one at a time.
class RequestStream {
 public:
  explicit RequestStream(const isa::Hardware& hardware);

  /// `base` is where the program's memory address 0 is on the bus.
  void open(const isa::Transfer& transfer, int64_t base);

  isa::Walker walker() const { return runs_.walker(); }
  int64_t turn() const { return runs_.turn(); }
  bool empty() const { return runs_.empty(); }

  /// Takes the next request. Unless `carried` is null its runs are added there, with their sources
  /// as offsets in the request.
  void take(Request& request, std::vector<Run>* carried);

 private:
  int64_t bytes_that_fit() const;
  bool joins(const Request& request) const;
  Run take_run(int64_t bytes, int64_t offset, std::vector<Run>* carried);
  void count_as_stored(Request& request) const;
  void take_runs(Request& request, std::vector<Run>* carried);

  const isa::Hardware& hardware_;
  int64_t line_bytes_;
  int64_t burst_bytes_;
  RunGenerator runs_;
  WorkMeter meter_;
  int64_t base_ = 0;
  std::optional<isa::StoredAddresses> compressed_;
  bool spans_gaps_ = true;
  bool splits_at_pages_ = false;
};

}  // namespace stridesim::models
