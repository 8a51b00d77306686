#include <VPlainRuns.h>
#include <VWindowRuns.h>
#include <gtest/gtest.h>

#include <tuple>

#include "models/rules/request_stream.hpp"
#include "tests/rtl/transfers.hpp"

namespace stridesim::rtl {
namespace {

/// The source, which is 0 for padding, then the target, the bytes and whether it pads.
using RunFields = std::tuple<int64_t, int64_t, int64_t, bool>;

std::vector<RunFields> runs_of_model(const isa::Transfer& load) {
  const isa::Hardware hardware;
  models::RequestStream stream(hardware);
  std::vector<RunFields> all;
  for (stream.open(load, 0); !stream.empty();) {
    std::vector<models::Run> runs;
    models::Request request;
    stream.take(request, &runs);
    for (const models::Run& run : runs) {
      all.emplace_back(run.pads ? 0 : request.address + run.source, run.target, run.bytes,
                       run.pads);
    }
  }
  return all;
}

template <class Module>
void expect_the_models_runs(bool has_windows) {
  std::mt19937 random(1);
  Module module;
  reset(module);
  module.descriptor_valid = module.ready = 1;
  for (int trial = 0; trial < 100; ++trial) {
    isa::Transfer load = random_load(random, 0);
    for (isa::TransferAxis& axis : load.axes) {
      if (!has_windows) axis.kernel = axis.stride = axis.dilation = 1;
    }
    descriptor_of(load).drive(module.descriptor);
    module.eval();
    const std::vector<RunFields> runs = runs_of_model(load);
    for (const RunFields& run : runs) {
      tick(module);
      module.eval();
      ASSERT_TRUE(module.valid);
      ASSERT_EQ(
          RunFields(module.pads ? 0 : module.source, module.target, module.bytes, module.pads),
          run);
      ASSERT_EQ(module.descriptor_ready == 1, &run == &runs.back());
    }
    tick(module);
  }
}

TEST(RunGenerator, APlainOneGivesTheModelsRunsOneACycle) {
  expect_the_models_runs<VPlainRuns>(/*has_windows=*/false);
}

TEST(RunGenerator, OneWithWindowsGivesTheModelsRunsOneACycle) {
  expect_the_models_runs<VWindowRuns>(/*has_windows=*/true);
}

}  // namespace
}  // namespace stridesim::rtl
