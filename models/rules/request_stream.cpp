#include "models/rules/request_stream.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"

namespace stridesim::models {

void RequestStream::open(std::vector<StridedCopy> copies, bool spans_gaps) {
  spans_gaps_ = spans_gaps;
  copies_ = std::move(copies);
  copy_ = 0;
  enter_copy();
}

void RequestStream::enter_copy() {
  if (empty()) return;
  const StridedCopy& copy = copies_[copy_];
  turns_.assign(copy.levels.size(), 0);
  descriptor_runs_ = copy.runs() / isa::descriptor_count(copy, hardware_);
  memory_run_ = copy.source;
  sram_run_ = copy.target;
}

void RequestStream::next_run() {
  taken_bytes_ = 0;
  --runs_left_;
  const std::vector<Level>& levels = copies_[copy_].levels;
  for (std::size_t i = levels.size(); i-- > 0;) {
    const Level& level = levels[i];
    if (++turns_[i] < level.count) {
      memory_run_ += level.source_pitch;
      sram_run_ += level.target_pitch;
      return;
    }
    turns_[i] = 0;
    memory_run_ -= (level.count - 1) * level.source_pitch;
    sram_run_ -= (level.count - 1) * level.target_pitch;
  }
  ++copy_;
  enter_copy();
}

// A run joins if it follows on without leaving a whole line unused, so joining costs no traffic.
bool RequestStream::joins(const Request& request) const {
  const int64_t line = hardware_.line_bytes();
  const int64_t end = request.address + request.bytes;
  if (!spans_gaps_) return memory_run_ == end;
  const int64_t lines_end = (end + line - 1) & -line;
  return memory_run_ >= end && memory_run_ < lines_end + line;
}

Request RequestStream::take(std::vector<Piece>* pieces) {
  if (needs_setup()) runs_left_ = descriptor_runs_;
  const int64_t run_bytes = copies_[copy_].run_bytes;
  Request request{.address = memory_run_ + taken_bytes_};
  const int64_t burst_end = (request.address | (hardware_.dma_burst_bytes - 1)) + 1;

  // Pieces share SRAM words only within a stretch that is contiguous there.
  int64_t stretch_begin = sram_run_ + taken_bytes_;
  int64_t stretch_end = stretch_begin;
  const auto stretch_words = [&] {
    return ceil_div(stretch_end - stretch_begin, hardware_.sram_word_bytes);
  };

  do {
    const int64_t address = memory_run_ + taken_bytes_;
    const Piece piece{address - request.address, sram_run_ + taken_bytes_,
                      std::min(run_bytes - taken_bytes_, burst_end - address)};
    if (pieces != nullptr) pieces->push_back(piece);
    if (piece.sram_address != stretch_end) {
      request.sram_words += stretch_words();
      stretch_begin = piece.sram_address;
    }
    stretch_end = piece.sram_address + piece.bytes;
    request.bytes = piece.offset + piece.bytes;

    taken_bytes_ += piece.bytes;
    if (taken_bytes_ < run_bytes) break;
    next_run();
  } while (!needs_setup() && memory_run_ < burst_end && joins(request));

  request.sram_words += stretch_words();
  return request;
}

}  // namespace stridesim::models
