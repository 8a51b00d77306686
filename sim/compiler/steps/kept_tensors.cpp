#include "compiler/steps/kept_tensors.hpp"

#include <algorithm>
#include <tuple>

#include "compiler/steps/buffers.hpp"

namespace stridesim::compiler {

void KeptTensors::add(const Step& step, schedule::Home home, const std::vector<Storage>& storages,
                      std::optional<Part> part) {
  if (home == schedule::Home::memory || home == schedule::Home::stripes || step.continues) return;
  const auto insert = [&](const Kept& kept) {
    kept_.insert(std::upper_bound(kept_.begin(), kept_.end(), kept), kept);
  };
  if (home == schedule::Home::residual) {
    Kept same_place = *find(step.may_overwrite);
    same_place.storage = step.result;
    return insert(same_place);
  }

  // The better end grows less, and then leaves less of a hole when earlier tensors go.
  const Storage& storage = storages[step.result];
  const Ends before = ends();
  const auto harm = [&](const Kept& place) {
    const int64_t extent = place.high ? before.high_bytes : before.low_bytes;
    int64_t hole_bytes = place.offset;
    for (const Kept& other : kept_) {
      const bool outlives = storages[other.storage].last_use >= storage.last_use;
      if (other.high == place.high && other.offset < place.offset && outlives) {
        hole_bytes -= other.bytes;
      }
    }
    return std::tuple(std::max<int64_t>(0, place.offset + place.bytes - extent), hole_bytes,
                      extent);
  };
  const Kept low =
      first_fit(/*high=*/false, step.result, sram_aligned(part ? part->bytes : storage.bytes));
  const Kept high = first_fit(/*high=*/true, step.result, low.bytes);
  Kept better = harm(high) < harm(low) ? high : low;
  if (part) better.cores = part->cores;
  insert(better);
}

bool KeptTensors::suits(const Step& step, int64_t cores) const {
  return std::ranges::all_of(kept_, [&](const Kept& kept) {
    return kept.cores == cores ||
           (kept.storage != step.result && !std::ranges::binary_search(step.reads, kept.storage));
  });
}

KeptTensors::Kept KeptTensors::first_fit(bool high, StorageId id, int64_t bytes) const {
  Kept place{high, 0, bytes, id};
  for (const Kept& other : kept_) {
    if (other.high != high || other.offset >= place.offset + bytes) continue;
    place.offset = other.offset + other.bytes;
  }
  return place;
}

void KeptTensors::finish(const Step& step) {
  std::erase_if(kept_,
                [&](const Kept& kept) { return std::ranges::count(step.frees, kept.storage) > 0; });
}

KeptTensors::Ends KeptTensors::ends() const {
  Ends ends;
  for (const Kept& kept : kept_) {
    (kept.high ? ends.high_bytes : ends.low_bytes) = kept.offset + kept.bytes;
  }
  return ends;
}

int64_t KeptTensors::bytes() const {
  int64_t bytes = 0;
  const Kept* last = nullptr;
  for (const Kept& kept : kept_) {
    const bool shares_place =
        last != nullptr && last->high == kept.high && last->offset == kept.offset;
    if (!shares_place) bytes += kept.bytes;
    last = &kept;
  }
  return bytes;
}

Range KeptTensors::range_of(StorageId id, int64_t sram_bytes) const {
  const Kept* kept = find(id);
  ensure(kept != nullptr, "a tensor has no place in SRAM");
  return {kept->high ? sram_bytes - kept->offset - kept->bytes : kept->offset, kept->bytes};
}

const KeptTensors::Kept* KeptTensors::find(StorageId id) const {
  const auto found = std::ranges::find(kept_, id, &Kept::storage);
  return found == kept_.end() ? nullptr : &*found;
}

int64_t usable_sram_bytes(const isa::Hardware& hardware) {
  return hardware.sram_bytes / kSramAlignment * kSramAlignment;
}

}  // namespace stridesim::compiler
