#include "isa/cost/scaling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace stridesim::isa {
namespace {

struct ProcessNode {
  double nm;
  double area;
  double energy;
};

// Stillmaker and Baas, "Scaling equations for the accurate prediction of CMOS device performance
// from 180 nm to 7 nm", Integration 58, 2017. Energy is their polynomial for bulk and
// high-performance devices, at the nominal voltage in the comment. That of 45 nm is the voltage of
// Horowitz's table, and the others are assumed.
constexpr std::array kProcessNodes{
    ProcessNode{7, 0.059, 0.0478},  // 0.7 V
    ProcessNode{10, 0.1, 0.0702},   // 0.75 V
    ProcessNode{14, 0.17, 0.0962},  // 0.8 V
    ProcessNode{16, 0.19, 0.138},   // 0.85 V
    ProcessNode{20, 0.21, 0.201},   // 0.9 V
    ProcessNode{32, 0.46, 0.457},   // 0.9 V
    ProcessNode{45, 1, 0.699},      // 0.9 V
    ProcessNode{65, 1.5, 1.68},     // 1.1 V
    ProcessNode{90, 2.8, 3.21},     // 1.2 V
    ProcessNode{130, 6.4, 6.3},     // 1.3 V
};

struct OperatingPoint {
  double mhz;
  double volts;
};

// Those of the Cortex-A72 in Rockchip's OP1, a 28 nm chip, from Linux's rk3399-op1-opp.dtsi. Only
// their shape is used: clocks as shares of the fastest, and voltages as shares of the nominal one.
constexpr double kNominalVolts = 0.9;
constexpr std::array kOperatingPoints{
    OperatingPoint{0, 0.8},     OperatingPoint{600, 0.8},   OperatingPoint{816, 0.825},
    OperatingPoint{1008, 0.85}, OperatingPoint{1200, 0.9},  OperatingPoint{1416, 0.975},
    OperatingPoint{1608, 1.05}, OperatingPoint{1800, 1.15}, OperatingPoint{2016, 1.25}};

/// Between two nodes it follows a power of the feature size.
double at_node(double nm, double ProcessNode::*figure) {
  std::size_t above = 1;
  while (above + 1 < kProcessNodes.size() && kProcessNodes.at(above).nm <= nm) ++above;
  const ProcessNode& low = kProcessNodes.at(above - 1);
  const ProcessNode& high = kProcessNodes.at(above);
  const double along = std::log(nm / low.nm) / std::log(high.nm / low.nm);
  return low.*figure * std::pow(high.*figure / low.*figure, along);
}

}  // namespace

double area_scale(const Hardware& hardware) {
  return at_node(hardware.process_nm, &ProcessNode::area) / at_node(28, &ProcessNode::area);
}

double voltage_scale(const Hardware& hardware) {
  const double mhz = kOperatingPoints.back().mhz * hardware.clock_mhz / hardware.process_max_mhz;
  const auto* high = std::ranges::lower_bound(kOperatingPoints, mhz, {}, &OperatingPoint::mhz);
  if (high == kOperatingPoints.end()) return kOperatingPoints.back().volts / kNominalVolts;
  const auto* low = std::prev(high);
  return std::lerp(low->volts, high->volts, (mhz - low->mhz) / (high->mhz - low->mhz)) /
         kNominalVolts;
}

double energy_scale(const Hardware& hardware) {
  const double volts = voltage_scale(hardware);
  return volts * volts * at_node(hardware.process_nm, &ProcessNode::energy) /
         at_node(45, &ProcessNode::energy);
}

}  // namespace stridesim::isa
