#pragma once

#include <map>

#include "compiler/steps/cut.hpp"
#include "compiler/steps/outline.hpp"

// A group runs in rounds. In each, every step in turn makes those of its next rows whose inputs
// are there, up to a stripe of them.
namespace stridesim::compiler {

/// The rolling buffer of one tensor. Byte b of the tensor lies at lead_bytes + b % lap_bytes. A
/// window that reaches back into the lap before finds those rows copied to the lead.
struct Ring {
  StorageId storage = kNoStorage;
  int64_t cell_bytes = 0;  ///< No row of any step crosses a multiple of this.
  int64_t lap_bytes = 0;
  int64_t lead_bytes = 0;
  bool is_stored = false;  ///< Its rows also go to memory, as they become whole.

  int64_t bytes() const { return lead_bytes + lap_bytes; }
};

/// The rows of a step do not depend on the steps after it, so a group can grow step by step.
class Rounds {
 public:
  Rounds(const std::vector<Storage>& storages, int64_t stripes)
      : storages_(storages), stripes_(stripes) {}

  /// Both must outlive this.
  void add(const Step& step, const Cut& cut);

  std::size_t steps() const { return members_.size(); }
  int64_t stripes() const { return stripes_; }
  int64_t stripe_rows(std::size_t step) const { return members_[step].stripe_rows; }

  /// How many a step makes. A stripe ends with its image.
  double stripes_of(std::size_t step) const {
    const Cut& cut = *members_[step].cut;
    return as_real(cut.rows()) / as_real(std::min(stripe_rows(step), cut.image_rows));
  }

  /// From the first round in which a step works to the last.
  Range rounds_of(std::size_t step) const;

  Range rows(std::size_t step, int64_t round) const;

  /// The rolling buffer of a step's result, in a group of the first `steps`. One whose home is
  /// memory has one too, if that spares a load or joins the parts of a row.
  std::optional<Ring> ring_of(std::size_t step, schedule::Home home, std::size_t steps) const;

  /// The first bytes of a tensor that are whole after a round.
  int64_t finished_bytes(const Ring& ring, int64_t round) const;

 private:
  /// An operand of a step.
  struct Use {
    std::size_t step = 0;
    const Reach* reach = nullptr;
  };

  struct Member {
    const Step* step = nullptr;
    const Cut* cut = nullptr;
    int64_t stripe_rows = 0;
    std::vector<int64_t> done;  ///< Its rows, after each round up to its last.

    const std::vector<Use>* uses = nullptr;  ///< Of its result.

    /// The ring that was last worked out, and for how many uses.
    mutable Ring ring;
    mutable std::size_t ring_uses = 0;

    int64_t done_after(int64_t round) const {
      return round < 0 ? 0 : round < std::ssize(done) ? done[round] : done.back();
    }
  };

  struct Wait {
    const Reach* read = nullptr;
    Use write;
    int64_t lag = 0;  ///< In rounds.
  };

  std::vector<Wait> waits_of(const Step& step, const Cut& cut) const;

  /// The first byte that a use is yet to touch after a round; kLargest if there is none.
  int64_t next_byte(const Use& use, int64_t round) const {
    const Member& member = members_[use.step];
    const int64_t done = member.done_after(round);
    return done == member.done.back() ? kLargest : member.cut->begin(*use.reach, done);
  }
  Ring size_ring(StorageId id, std::span<const Use> uses, bool is_stored) const;

  const std::vector<Storage>& storages_;
  int64_t stripes_;
  std::vector<Member> members_;
  /// Of the tensors that the steps write, from then on.
  std::map<StorageId, std::vector<Use>> uses_;
};

/// Whether only the steps from `first` to `last` use a tensor, so that its home in their group is
/// `stripes`.
bool is_inside(const Storage& storage, const Step& first, const Step& last);

}  // namespace stridesim::compiler
