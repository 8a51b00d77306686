#include <algorithm>
#include <limits>
#include <numeric>

#include "base/strided.hpp"
#include "models/datapath/fixed_point.hpp"
#include "models/datapath/values.hpp"

namespace stridesim::models {
namespace {

// Shorter runs than this do not repay the cost of reading a patch.
constexpr int64_t kShortestRun = 16;

template <Reduction Folded>
struct Fold {
  template <class Real>
  Real operator()(Real result, Real value) const {
    if constexpr (Folded == Reduction::max) return larger(result, value);
    if constexpr (Folded == Reduction::min) return smaller(result, value);
    return Folded == Reduction::sum ? wrapping(result) + value : wrapping(result) * value;
  }
};

// Folds the windows of a patch of outputs. Both ways of doing so keep each window's order.
template <class Real, Reduction Folded>
class Reducer {
 public:
  Reducer(const isa::Reduce& reduce, Bytes sram) : reduce_(reduce), sram_(sram) {
    window_.pitches.assign(reduce.input.pitches.begin() + std::ssize(reduce.shape),
                           reduce.input.pitches.end());
    taps_ = copy_between(reduce.window, 1, window_.pitches, Pitches(reduce.window.size())).levels;
  }

  bool run() {
    bool overflows = false;
    std::vector<isa::Operand> operands = {reduce_.input, reduce_.output};
    if (reduce_.partial) operands.push_back(*reduce_.partial);
    Patches(reduce_.shape, operands).for_each([&](std::span<const Patch> patch) {
      const int64_t count = patch[0].count();
      if (reduce_.partial) {
        read(sram_, *reduce_.partial, patch[2], results_);
      } else {
        std::fill_n(results_.begin(), count, nearest<Real>(neutral_value(Folded)));
      }
      if (suits_one_at_a_time(count)) {
        fold_one_at_a_time(patch[0]);
      } else {
        fold_side_by_side(patch[0]);
      }
      overflows = finish(patch[1]) || overflows;
    });
    return overflows;
  }

 private:
  bool finish(const Patch& patch) {
    const int64_t count = patch.count();
    if constexpr (std::is_same_v<Real, int64_t>) {
      if (reduce_.fixed_point) {
        finish_in_fixed_point(reduce_, results_, count);
        return write(results_, {.type = reduce_.output.type}, patch, sram_);
      }
    }
    const Real divisor = reduce_.divisor;
    for (int64_t i = 0; i < count; ++i) results_[i] /= divisor;
    return write(results_, reduce_.output, patch, sram_);
  }

  bool suits_one_at_a_time(int64_t outputs) const {
    if (taps_.empty() || taps_.back().count < kShortestRun) return false;
    return outputs < kShortestRun || taps_.back().source_pitch == bytes_of(reduce_.input.type);
  }

  void fold_side_by_side(const Patch& firsts) {
    const int64_t count = firsts.count();
    Patch patch = firsts;
    for_each_run({.source = firsts.address, .levels = taps_}, [&](int64_t tap, int64_t /*target*/) {
      patch.address = tap;
      read(sram_, reduce_.input, patch, values_);
      for (int64_t i = 0; i < count; ++i) results_[i] = Fold<Folded>{}(results_[i], values_[i]);
    });
  }

  void fold_one_at_a_time(const Patch& firsts) {
    const Patches window(reduce_.window, {window_});
    for (int64_t i = 0; i < firsts.count(); ++i) {
      const int64_t first = firsts.address + i / firsts.columns * firsts.row_pitch +
                            i % firsts.columns * firsts.column_pitch;
      window.for_each([&](std::span<const Patch> taps) {
        Patch patch = taps[0];
        patch.address += first;
        read(sram_, reduce_.input, patch, values_);
        results_[i] = std::accumulate(values_.begin(), values_.begin() + patch.count(), results_[i],
                                      Fold<Folded>{});
      });
    }
  }

  const isa::Reduce& reduce_;
  Bytes sram_;
  isa::Operand window_;      // One window, at address 0.
  std::vector<Level> taps_;  // The same, as few loops.
  Values<Real> results_;
  Values<Real> values_;
};

template <class Real>
bool fold(const isa::Reduce& reduce, Bytes sram) {
  switch (reduce.reduction) {
    case Reduction::sum: return Reducer<Real, Reduction::sum>(reduce, sram).run();
    case Reduction::max: return Reducer<Real, Reduction::max>(reduce, sram).run();
    case Reduction::min: return Reducer<Real, Reduction::min>(reduce, sram).run();
    case Reduction::product: break;
  }
  return Reducer<Real, Reduction::product>(reduce, sram).run();
}

}  // namespace

bool execute(const isa::Reduce& reduce, Bytes sram) {
  if (reduce.fixed_point) {
    isa::Reduce unscaled = reduce;
    if (unscaled.input.quantization) unscaled.input.quantization->scale = 1;
    return fold<int64_t>(unscaled, sram);
  }
  if (is_on_integers(reduce)) {
    return reduce.input.type == ElementType::uint64 ? fold<std::uint64_t>(reduce, sram)
                                                    : fold<int64_t>(reduce, sram);
  }
  // The input alone decides, so that the parts of a split window agree with the whole.
  return needs_double(reduce.input) ? fold<double>(reduce, sram) : fold<float>(reduce, sram);
}

}  // namespace stridesim::models
