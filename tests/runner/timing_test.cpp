#include "runner/timing.hpp"

#include <gmock/gmock.h>

#include "runner/result_json.hpp"
#include "runner/simulate.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"

// The timer, against a forked child.
namespace stridesim::runner {
namespace {

isa::Program loads(int64_t count, int64_t source = 0) {
  return test::program_of(
      std::vector(count, isa::Instruction{test::copy(isa::Route::load, source, 0, 64)}));
}

isa::Program in_parts(const std::vector<isa::Program>& parts) {
  isa::Program program = test::program_of({});
  program.stream = [parts](const auto& visit) { std::ranges::for_each(parts, visit); };
  return program;
}

Result in_timer(const isa::Program& program) {
  return simulate_in_timer(STRIDESIM_TIMER_PATH, program, test::round_hardware());
}

TEST(Timer, GivesTheResultOfAChildForAWholeProgramAndForParts) {
  for (const isa::Program& program : {loads(0), loads(3), in_parts({loads(2), loads(5)})}) {
    EXPECT_EQ(serialise(in_timer(program)),
              serialise(simulate(program, test::round_hardware(), {})));
  }
  EXPECT_EQ(in_timer(in_parts({loads(2), loads(5)})).total.dram_read_bytes, 7 * 64);
}

TEST(Timer, PassesOnAFaultWhileMorePartsAreToCome) {
  // The first part reads past the memory, and the second is more than a socket holds.
  const isa::Program program = in_parts({loads(1, 1 << 20), loads(20'000)});
  try {
    simulate(program, test::round_hardware(), {});
    ADD_FAILURE() << "the program does not fault";
  } catch (const Error& fault) {
    EXPECT_THAT([&] { in_timer(program); }, test::Refuses(fault.what()));
  }
}

TEST(Timer, IsNamedIfItIsMissing) {
  EXPECT_THAT([] { simulate_in_timer("/missing/timer", loads(1), {}); },
              test::Refuses("/missing/timer", "beside the library"));
}

}  // namespace
}  // namespace stridesim::runner
