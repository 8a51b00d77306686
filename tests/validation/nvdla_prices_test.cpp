#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>

#include "formats/workload.hpp"
#include "runner/figures.hpp"
#include "studies/run.hpp"
#include "tests/support/generated_docs.hpp"
#include "tests/validation/nvdla_designs.hpp"

namespace stridesim::validation {
namespace {

using Triple = std::array<double, 3>;

double determinant(const std::array<Triple, 3>& m) {
  double sum = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  }
  return sum;
}

double area_with(isa::Hardware hardware, const Triple& fitted) {
  hardware.area_base_mm2 = fitted[0];
  hardware.area_mm2_per_mac = fitted[1];
  hardware.area_mm2_per_kib = hardware.area_mm2_per_buffer_kib = fitted[2];
  return isa::estimate_area_mm2(hardware);
}

TEST(NvdlaArea, TheFittedKeysAreTheLeastSquaresFit) {
  std::array<Triple, 3> normal{};
  Triple moments{};
  for (const Row& row : read_table("nvdla_published.csv")) {
    const isa::Hardware design = published_design(row);
    const double rest = area_with(design, {});
    const Triple terms{area_with(design, {1, 0, 0}) - rest, area_with(design, {0, 1, 0}) - rest,
                       area_with(design, {0, 0, 1}) - rest};
    for (std::size_t i = 0; i < 3; ++i) {
      moments[i] += terms[i] * (parse_real(row.text("area_mm2_28nm")) - rest);
      for (std::size_t j = 0; j < 3; ++j) normal[i][j] += terms[i] * terms[j];
    }
  }
  const isa::Hardware hardware;
  const Triple defaults{hardware.area_base_mm2, hardware.area_mm2_per_mac,
                        hardware.area_mm2_per_kib};
  for (std::size_t i = 0; i < 3; ++i) {
    std::array<Triple, 3> replaced = normal;  // Cramer's rule, on a symmetric matrix.
    replaced[i] = moments;
    EXPECT_NEAR(determinant(replaced) / determinant(normal) / defaults[i], 1, 5e-4);
  }
}

std::string beside(double ours, const std::string& published) {
  return fmt::format(" {} | {:.3g} ({:+.0f}%) |", published, ours,
                     100 * (ours / parse_real(published) - 1));
}

TEST(SlowNvdla, ResNet50AreaAndPowerBesideThePublishedEstimates) {
  const graph::Graph resnet = formats::load_workload("resnet50");
  std::string speeds =
      "| MACs | Array | Buffer, KiB | GB/s | NVIDIA | stridesim | With no overlap |\n"
      "| ---: | --- | ---: | ---: | ---: | ---: | ---: |\n";
  std::string prices =
      "| MACs | mm² at 28 nm: NVIDIA | stridesim | mm² at 16 nm: NVIDIA | stridesim | "
      "Average mW at 16 nm: NVIDIA | stridesim |\n"
      "| ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n";
  for (const Row& row : read_table("nvdla_published.csv")) {
    isa::Hardware design = published_design(row);
    const runner::Counters total = studies::run(resnet, {design, Lowering::none}, {}).total;
    const auto nanoseconds = static_cast<double>(total.cycles);
    const double in_turn = static_cast<double>(total.compute_cycles) +
                           static_cast<double>(total.dram_read_bytes + total.dram_write_bytes) /
                               design.memory_bytes_per_cycle;
    speeds +=
        fmt::format("| {} | {}×{} | {} | {} |{} {:.3g} |\n", row["macs"], design.conv_rows,
                    design.conv_cols, row["buffer_kib"], row.text("dram_gb_per_s"),
                    beside(1e9 / nanoseconds, row.text("resnet50_frames_per_s")), 1e9 / in_turn);

    prices += fmt::format("| {} |{}", row["macs"],
                          beside(isa::estimate_area_mm2(design), row.text("area_mm2_28nm")));
    design.process_nm = 16;
    const runner::Energy energy = runner::estimate_energy(total, design);
    const double chip_mw = (energy.total_pj() - energy.pj[runner::Component::dram]) / nanoseconds;
    EXPECT_NEAR(chip_mw / parse_real(row.text("average_mw_16nm")), 1, 0.25) << row["macs"];
    prices += beside(isa::estimate_area_mm2(design), row.text("area_mm2_16nm")) +
              beside(chip_mw, row.text("average_mw_16nm")) + "\n";
  }
  expect_in_page("published", speeds);
  test::expect_generated_section("docs/estimates.md", "nvdla", prices);
}

}  // namespace
}  // namespace stridesim::validation
