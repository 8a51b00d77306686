#include "compiler/decide/plan_cache.hpp"

#include <bit>

#include "base/overloaded.hpp"
#include "compiler/cost/stream_cost.hpp"
#include "compiler/decide/conv_search.hpp"

namespace stridesim::compiler {
namespace {

// Larger tiles only lengthen the first load and the last store, which nothing hides.
constexpr int64_t kAmpleBufferBytes = 256 << 10;

class Form {
 public:
  explicit Form(const Work& work) {
    add(static_cast<int64_t>(kind_of(work)));
    for_each_view(work, [&](const View& view) { add(view); });
    std::visit(Overloaded{[&](const ConvWork& conv) { add(conv.problem); },
                          [&](const PoolWork& pool) {
                            add_each(pool.pool.windows);
                            add(bytes_of(pool.partial_type()));
                          },
                          [&](const CopyWork& copy) { add_each(copy.windows); },
                          [&](const ResampleWork& resample) { add_each(resample.stages); },
                          [&](const LookupWork& lookup) { add(static_cast<int64_t>(lookup.axis)); },
                          [&](const SortWork& sort) { add(sort.sort.axis); }, [](const auto&) {}},
               work);
  }

  std::uint64_t hash() const { return hash_; }

 private:
  void add(int64_t number) { hash_ = mixed(hash_, number); }

  template <class Items>
  void add_each(const Items& items) {
    add(std::ssize(items));
    for (const auto& item : items) add(item);
  }

  void add(const View& view) {
    add(static_cast<int64_t>(view.type));
    add(view.planes ? view.planes->pitch : 0);
    add(std::bit_cast<int64_t>(view.dram_share));
    add_each(view.shape);
    add_each(view.pitches);
  }

  void add(const Window& window) {
    add_each(std::array{window.kernel, window.stride, window.dilation, window.pad_before,
                        window.pad_after});
  }

  void add(const ResampleWork::Stage& stage) {
    add(stage.filter->axis);
    add_each(stage.filter->firsts);
  }

  void add(const ConvProblem& problem) {
    add_each(problem.windows);
    add_each(problem.keep_every);
    for (const std::optional<TapParts>& parts : problem.parts) {
      if (parts) add_each(std::array{&parts - problem.parts.data(), parts->period, parts->most});
    }
    add(std::bit_cast<int64_t>(problem.padded_ends));
    add_each(std::initializer_list<int64_t>{
        problem.groups, static_cast<int64_t>(problem.sampling), problem.bias ? 1 : 0,
        problem.scales ? bytes_of(problem.scales->type) : 0, problem.table ? 1 : 0,
        problem.keeps_weights ? 1 : 0, problem.sparsity.kept, problem.sparsity.block,
        std::bit_cast<int64_t>(problem.coding.compression), problem.coding.dequantizes ? 1 : 0});
  }

  std::uint64_t hash_ = 0;
};

/// Halves the buffers until that neither saves SRAM that matters nor gains time.
void search_stream(const Work& work, const Machine& machine, Front& front) {
  double last_score = kForever;
  for (int64_t budget = kAmpleBufferBytes; budget >= kSramAlignment; budget /= 2) {
    const schedule::StreamPlan plan{budget};
    const StreamCost cost = stream_cost(work, plan, machine);
    const double score = cost.step.score(machine);
    if (front.admits(cost.buffer_bytes)) front.add({plan, cost.buffer_bytes, cost.step, score});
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

std::uint64_t form_of(const Work& work, schedule::Fetch fetch) {
  return mixed(Form(work).hash(), static_cast<std::uint64_t>(fetch));
}

const Front& PlanCache::front(const Step& step, std::uint64_t form, const KeptTensors& kept,
                              int64_t room_bytes) {
  for_each_view(step.work,
                [&](const View& view) { form = mixed(form, kept.holds(view.storage) ? 1 : 0); });
  return front_among(
      fronts_[form], [&] { return with_homes(step.work, kept); }, room_bytes, step.fetch, machine_);
}

const Front& PlanCache::front(const Step& step, std::uint64_t form, const KeptTensors& kept,
                              int64_t room_bytes, Shares& shares, schedule::SplitBy by) {
  form = mixed(mixed(form, static_cast<std::uint64_t>(by)), shares.share(step, by, 0).count);
  for_each_view(step.work,
                [&](const View& view) { form = mixed(form, kept.holds(view.storage) ? 1 : 0); });
  return front_among(
      fronts_[form], [&] { return shares.part_of(step, with_homes(step.work, kept), by); },
      room_bytes, step.fetch, machine_);
}

const Front& PlanCache::front(const Work& placed, schedule::Fetch fetch, int64_t room_bytes) {
  // Placing lays a view out anew, so these forms are apart from those above.
  std::uint64_t form = ~form_of(placed, fetch);
  for_each_view(placed, [&](const View& view) { form = mixed(form, view.in_sram() ? 1 : 0); });
  return front_among(
      fronts_[form], [&]() -> const Work& { return placed; }, room_bytes, fetch, machine_);
}

Work with_homes(const Work& work, const KeptTensors& kept) {
  return placed(work, [&](StorageId id) {
    return Place{kept.holds(id) ? isa::Space::sram : isa::Space::memory};
  });
}

}  // namespace stridesim::compiler
