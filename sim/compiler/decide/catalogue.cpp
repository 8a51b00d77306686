#include "compiler/decide/catalogue.hpp"

#include <bit>

#include "base/overloaded.hpp"
#include "compiler/cost/stream_cost.hpp"
#include "compiler/decide/conv_search.hpp"
#include "compiler/steps/describe_conv.hpp"

namespace stridesim::compiler {
namespace {

// Only a copy has more operands, and no plan of one depends on where they are to fit.
constexpr std::size_t kOperandsTold = 64;

// Larger tiles only lengthen the first load and the last store, which nothing hides.
constexpr int64_t kAmpleBufferBytes = 256 << 10;

/// All that a step's plans and costs depend on, but for its homes.
class Form {
 public:
  explicit Form(const Work& work) {
    numbers_.reserve(128);
    add(static_cast<int64_t>(kind_of(work)));
    for_each_view(work, [&](const View& view) { add(view); });
    std::visit(
        Overloaded{[&](const ConvWork& conv) { add(conv.problem); },
                   [&](const PoolWork& pool) { add_each(pool.pool.windows); },
                   [&](const CopyWork& copy) { add_each(copy.windows); },
                   [&](const ResampleWork& resample) { add_each(resample.stages); },
                   [&](const LookupWork& lookup) { add(static_cast<int64_t>(lookup.axis)); },
                   [&](const SortWork& sort) { add(sort.sort.axis); }, [](const MapWork&) {}},
        work);
  }

  std::vector<int64_t> numbers() && { return std::move(numbers_); }

 private:
  void add(int64_t number) { numbers_.push_back(number); }

  template <class Items>
  void add_each(const Items& items) {
    add(std::ssize(items));
    for (const auto& item : items) add(item);
  }

  void add(const View& view) {
    add(static_cast<int64_t>(view.type));
    add(view.planes ? view.planes->pitch : 0);
    add_each(view.shape);
    add_each(view.pitches);
  }

  void add(const Window& window) {
    numbers_.insert(numbers_.end(), {window.kernel, window.stride, window.dilation,
                                     window.pad_before, window.pad_after});
  }

  void add(const ResampleWork::Stage& stage) {
    add(stage.filter->axis);
    add_each(stage.filter->firsts);
  }

  void add(const ConvProblem& problem) {
    add_each(problem.windows);
    add_each(problem.keep_every);
    numbers_.insert(
        numbers_.end(),
        {problem.groups, static_cast<int64_t>(problem.sampling), problem.bias ? 1 : 0,
         problem.scales ? 1 : 0, problem.table ? 1 : 0, problem.keeps_weights ? 1 : 0,
         problem.sparsity.kept, problem.sparsity.block, problem.compression > 1 ? 1 : 0});
  }

  std::vector<int64_t> numbers_;
};

/// Halves the buffers until that neither saves SRAM that matters nor gains time.
void search_stream(const Work& work, const Machine& machine, Front& front) {
  double last_score = kForever;
  for (int64_t budget = kAmpleBufferBytes; budget >= kSramAlignment; budget /= 2) {
    const schedule::StreamPlan plan{budget};
    const StreamCost cost = stream_cost(work, plan, machine);
    if (front.admits(cost.buffer_bytes)) front.add({plan, cost.buffer_bytes, cost.step});
    const double score = cost.step.score();
    const bool is_small = std::max(cost.buffer_bytes, budget / 4) <= front.small_bytes();
    if (cost.buffer_bytes > budget || (is_small && score >= last_score)) return;
    last_score = score;
  }
}

/// One of those `known` if it serves the room, or else a new one. `placed_work` is called only
/// then.
template <class PlacedWork>
const Front& front_among(std::list<Front>& known, PlacedWork placed_work, int64_t room_bytes,
                         schedule::Fetch fetch, const Machine& machine) {
  for (const Front& front : known) {
    if (front.serves(room_bytes)) return front;
  }
  Front front(usable_sram_bytes(machine.hardware), room_bytes);
  const Work& work = placed_work();
  if (const auto* conv = std::get_if<ConvWork>(&work)) {
    search_conv(conv->problem, fetch, machine, front);
  } else {
    search_stream(work, machine, front);
  }
  return known.emplace_back(std::move(front));
}

}  // namespace

std::uint64_t Catalogue::Entry::homes(const KeptTensors& kept) const {
  std::uint64_t homes = 0;
  for (const StorageId id : operands_) homes = 2 * homes + (kept.holds(id) ? 1 : 0);
  return homes;
}

const Front& Catalogue::Entry::front(const KeptTensors& kept, int64_t room_bytes,
                                     schedule::Fetch fetch) const {
  return front_among((*fronts_)[{homes(kept), fetch}], [&] { return with_homes(work_, kept); },
                     room_bytes, fetch, machine_);
}

const Front& Catalogue::front(const Work& placed, int64_t room_bytes, schedule::Fetch fetch) {
  std::vector<int64_t> form = Form(placed).numbers();
  for_each_view(placed, [&](const View& view) { form.push_back(view.in_sram() ? 1 : 0); });
  return front_among(
      forms_[form][{0, fetch}], [&]() -> const Work& { return placed; }, room_bytes, fetch,
      machine_);
}

Catalogue::Entry Catalogue::entry(const Work& work, std::optional<schedule::Fetch> fetch) {
  Entry entry(work, machine_);
  for_each_view(work, [&](const View& view) {
    if (entry.operands_.size() < kOperandsTold) entry.operands_.push_back(view.storage);
  });
  entry.fetches_ = fetches_of(work, fetch);
  entry.fronts_ = &forms_[Form(work).numbers()];
  return entry;
}

std::vector<schedule::Fetch> fetches_of(const Work& work, std::optional<schedule::Fetch> only) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return {schedule::Fetch::taps};
  std::vector<schedule::Fetch> fetches = fetches_of(conv->problem);
  return only && std::ranges::count(fetches, *only) > 0 ? std::vector{*only} : fetches;
}

Work with_homes(const Work& work, const KeptTensors& kept) {
  return placed(work, [&](StorageId id) {
    return Place{kept.holds(id) ? isa::Space::sram : isa::Space::memory};
  });
}

}  // namespace stridesim::compiler
