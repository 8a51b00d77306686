#include "isa/verifier/written_bytes.hpp"

#include <gtest/gtest.h>

#include <random>

namespace stridesim::isa {
namespace {

constexpr int64_t kPage = WrittenBytes::kPageBytes;
constexpr int64_t kSpaceBytes = 12 * kPage;

/// Runs from a byte to a page long, which often start where a page or a word of its bitmap does.
Access random_access(std::mt19937& random) {
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  const std::array<int64_t, 4> grains{1, 64, 1024, kPage};
  const int64_t grain = grains[below(4)];
  const int64_t run_bytes = 1 + below(int64_t{2} << below(14));
  return {.runs = as_set({.source = below(3 * kPage) / grain * grain,
                          .run_bytes = run_bytes,
                          .levels = {{1 + below(4), run_bytes + below(130)}}})};
}

TEST(WrittenBytes, AgreeWithAFlagForEachByte) {
  int complete = 0;
  int incomplete = 0;
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    WrittenBytes written;
    std::string flags(kSpaceBytes, '0');
    for (int step = 0; step < 200; ++step) {
      const Access access = random_access(random);
      const int64_t length = access.runs.run_bytes;
      std::optional<int64_t> missing;
      for_each_run(access.runs, [&](int64_t at, int64_t) {
        const auto next = static_cast<int64_t>(flags.find('0', at));
        if (!missing && next < at + length) missing = next;
      });
      ASSERT_EQ(written.find_missing(access), missing) << "seed " << seed << ", step " << step;
      ++(missing ? incomplete : complete);

      if (step % 4 != 0) continue;
      written.add(access);
      for_each_run(access.runs,
                   [&](int64_t at, int64_t) { flags.replace(at, length, length, '1'); });
    }
  }
  EXPECT_GT(complete, 1000);
  EXPECT_GT(incomplete, 1000);
}

}  // namespace
}  // namespace stridesim::isa
