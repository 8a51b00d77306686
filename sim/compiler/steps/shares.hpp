#pragma once

#include <map>

#include "compiler/steps/cut.hpp"
#include "compiler/steps/kept_tensors.hpp"

// How several cores share a step: each makes some of its rows, or some of a Conv's filters.
namespace stridesim::compiler {

/// Rows of a result that one core makes and another reads.
struct Halo {
  const Reach* reach = nullptr;
  int64_t maker = 0;
  int64_t reader = 0;
  Range rows;
};

/// A tensor that stays on chip with its rows spread over the cores.
struct Spread {
  std::vector<Range> read;  ///< By core: the bytes that its shares of later steps read.
  std::vector<Range> held;  ///< By core: those, and those that it makes or receives.
  int64_t bytes = 0;        ///< The most that a core holds.
  int64_t halo_bytes = 0;   ///< The most that a core receives.
};

/// The shares of so many cores in the steps of an outline. The first core's is the largest.
class Shares {
 public:
  Shares(const Outline& outline, const isa::Hardware& hardware, int64_t cores);

  /// How many of the first core's share make up the step. It is 1 if it cannot be split so.
  double parts(const Step& step, schedule::SplitBy by);

  /// Rows, or else filters or whole groups. It is empty for a core that is left idle.
  Range share(const Step& step, schedule::SplitBy by, int64_t core);

  /// A placed step as if it had only the first core's share. It is for plans and their costs.
  Work part_of(const Step& step, Work placed, schedule::SplitBy by);

  const Cut& cut(const Step& step);

  /// Null unless every step that uses the tensor can be split by rows.
  const Spread* spread(StorageId id);

  /// Those of a step whose result is spread.
  std::vector<Halo> halos(const Step& step);

 private:
  std::optional<Spread> work_out_spread(StorageId id);
  std::vector<Halo> halos(const Step& step, const Spread& spread);
  Range bytes_of_share(const Step& step, const Reach& reach, int64_t core);

  const isa::Hardware& hardware_;
  int64_t cores_;
  std::vector<std::vector<const Step*>> users_;  ///< By storage.
  std::map<int64_t, Cut> cuts_;                  ///< By time.
  std::map<StorageId, std::optional<Spread>> spreads_;
};

/// Those of one outline, for any number of cores.
class AllShares {
 public:
  AllShares(const Outline& outline, const isa::Hardware& hardware)
      : outline_(outline), hardware_(hardware) {}

  Shares& of(int64_t cores) {
    return shares_.try_emplace(cores, outline_, hardware_, cores).first->second;
  }

  /// What each core holds of a result that is kept on chip. None on one core.
  std::optional<KeptTensors::Part> part_of_result(const Step& step, schedule::Home home,
                                                  int64_t cores) {
    if (cores == 1 || home != schedule::Home::sram) return std::nullopt;
    return KeptTensors::Part{cores, of(cores).spread(step.result)->bytes};
  }

 private:
  const Outline& outline_;
  const isa::Hardware& hardware_;
  std::map<int64_t, Shares> shares_;
};

/// A placed Conv with only some of its filters, or of its groups if it has several.
ConvWork with_columns(ConvWork conv, Range units);

}  // namespace stridesim::compiler
