#pragma once

#include <optional>
#include <vector>

#include "base/strided.hpp"
#include "isa/cost/stream.hpp"
#include "models/rules/walk.hpp"

namespace stridesim::models {

/// Bytes that are contiguous in the target, and either all padding or contiguous in the source.
struct Run {
  int64_t source = 0;
  int64_t target = 0;
  int64_t bytes = 0;
  bool pads = false;
};

/// Walks a transfer's windows, and gives its runs in the order of its axes.
class RunGenerator {
 public:
  explicit RunGenerator(const isa::Hardware& hardware) : hardware_(hardware) {}

  /// `base` is added to the source's addresses.
  void open(const isa::Transfer& transfer, int64_t base = 0);

  isa::Walker walker() const { return walker_; }
  bool empty() const { return empty_; }
  const Run& front() const { return front_; }

  /// Which of the transfer's indices the front is for. Its source is in that turn's stand-in row.
  int64_t turn() const { return turn_; }
  /// The descriptors that must be set up before the front.
  int64_t new_descriptors() const { return new_descriptors_; }

  /// Takes the first `bytes` of the front.
  void take(int64_t bytes);

  /// The front, and the runs after it that differ from it only by even steps in their addresses.
  Level repeats() const;
  /// Takes `count` of those.
  void take_repeats(int64_t count);

 private:
  /// The position along an axis that leaves the source.
  struct Bound {
    int64_t position = 0;
    int64_t size = 0;
  };

  struct Loop {
    int64_t count = 1;
    int64_t source_pitch = 0;
    int64_t target_pitch = 0;
    int64_t position_pitch = 0;
    std::optional<std::size_t> bound;
    int64_t turn = 0;
  };

  void add_loops(const isa::TransferAxis& axis, bool with_taps);
  void add_loop(const Loop& loop);
  void choose_walker(const isa::Transfer& transfer);
  void advance(Loop& loop, int64_t turns);
  void next_window();
  void next_turn();
  void find_front();

  const isa::Hardware& hardware_;
  isa::Walker walker_ = isa::Walker::dma;
  std::vector<Loop> loops_;           ///< Innermost first.
  std::vector<Bound> bounds_;         ///< The byte axis's is first. Empty if nothing is padded.
  std::size_t descriptor_loops_ = 0;  ///< Those that one descriptor holds.
  const isa::Transfer* indexed_ = nullptr;
  int64_t turn_ = 0;
  Run window_;
  Run front_;
  int64_t taken_bytes_ = 0;  ///< Of the window.
  int64_t new_descriptors_ = 0;
  bool empty_ = true;
};

}  // namespace stridesim::models
