#include "studies/sweep/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <memory>

namespace stridesim::studies::sweep {
namespace {

std::string hex(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::uint64_t short_hash_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string hash_of(std::string_view bytes) {
  return hex(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string hash_of_parts(const std::function<void(const ByteSink&)>& show) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_128bits_reset(state.get());
  show([&](std::string_view part) { XXH3_128bits_update(state.get(), part.data(), part.size()); });
  return hex(XXH3_128bits_digest(state.get()));
}

}  // namespace stridesim::studies::sweep
