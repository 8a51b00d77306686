#pragma once

#include "models/rules/request_stream.hpp"

namespace stridesim::models {

/// A channel's back-pressure. A request takes a slot and room for its lines when it is sent, and
/// keeps both until its last word is written, so a stream that is held up stops asking.
class AnswerFifo {
 public:
  AnswerFifo(int64_t slots, isa::Limit capacity_bytes)
      : free_slots_(slots), capacity_bytes_(capacity_bytes.value_or(kLargest)) {}

  /// Padding alone needs nothing, and a FIFO of less than a line still takes one.
  bool admits(const Request& request) const {
    if (request.bytes == 0 || held_bytes_ == 0) return true;
    return free_slots_ > 0 && held_bytes_ + request.line_bytes <= capacity_bytes_;
  }

  void reserve(const Request& request) {
    free_slots_ -= request.bytes > 0 ? 1 : 0;
    held_bytes_ += request.line_bytes;
  }

  void release(const Request& request) {
    free_slots_ += request.bytes > 0 ? 1 : 0;
    held_bytes_ -= request.line_bytes;
  }

 private:
  int64_t free_slots_;
  int64_t capacity_bytes_;
  int64_t held_bytes_ = 0;
};

}  // namespace stridesim::models
