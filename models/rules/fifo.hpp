#pragma once

#include <vector>

#include "base/integers.hpp"

namespace stridesim::models {

/// A queue with a fixed number of entries, as hardware has.
template <class Entry>
class Fifo {
 public:
  explicit Fifo(int64_t capacity) : entries_(capacity), capacity_(capacity) {}

  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == capacity_; }
  const Entry& front() const { return entries_[head_]; }

  void push_back(const Entry& entry) { entries_[wrapped(head_ + size_++)] = entry; }

  void pop_front() {
    head_ = wrapped(head_ + 1);
    --size_;
  }

 private:
  int64_t wrapped(int64_t index) const { return index < capacity_ ? index : index - capacity_; }

  std::vector<Entry> entries_;
  int64_t capacity_;
  int64_t head_ = 0;
  int64_t size_ = 0;
};

}  // namespace stridesim::models
