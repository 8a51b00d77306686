#include <fmt/core.h>
#include <gtest/gtest.h>

#include "formats/scalesim/config.hpp"
#include "formats/workload.hpp"
#include "studies/run.hpp"
#include "tests/validation/figures.hpp"

namespace stridesim::validation {
namespace {

int64_t compute_cycles(const Row& layer) {
  const std::string config = fmt::format(
      "[architecture_presets]\nArrayHeight: {}\nArrayWidth: {}\nDataflow: {}\nIfmapSramSzkB: 6144\n"
      "FilterSramSzkB: 6144\nOfmapSramSzkB: 6144\n[run_presets]\nInterfaceBandwidth: CALC\n",
      layer["array_rows"], layer["array_cols"], layer.text("dataflow"));
  const std::string topology = fmt::format("layer,{},{},{},{},{},{},{},\n", layer["ifmap_h"],
                                           layer["ifmap_w"], layer["filter_h"], layer["filter_w"],
                                           layer["channels"], layer["filters"], layer["stride"]);
  return studies::run(formats::parse_topology_workload(topology, "layer.csv"),
                      {formats::parse_scalesim_config(config).hardware}, {})
      .total.compute_cycles;
}

TEST(SlowScalesim, ComputeCyclesAreEqualInEveryDataflow) {
  const std::vector<Row> layers = read_table("scalesim_cycles.csv");
  int64_t equal = 0;
  // SCALE-Sim reports the number of the last cycle, counting from 0.
  for (const Row& layer : layers)
    equal += compute_cycles(layer) == layer["compute_cycles"] + 1 ? 1 : 0;
  EXPECT_EQ(equal, std::ssize(layers));
  expect_in_page("scalesim", fmt::format("Against SCALE-Sim, {} of {} cases agree to the cycle.\n",
                                         equal, layers.size()));
}

}  // namespace
}  // namespace stridesim::validation
