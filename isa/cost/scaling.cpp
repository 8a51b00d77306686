#include "isa/cost/scaling.hpp"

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
// from 180 nm to 7 nm", Integration 58, 2017. Energy is their polynomial at the voltage in the
// comment, which is assumed here.
constexpr std::array kProcessNodes{
    ProcessNode{7, 0.059, 0.0478},  // 0.7 V
    ProcessNode{10, 0.1, 0.0702},   // 0.75 V
    ProcessNode{14, 0.17, 0.0962},  // 0.8 V
    ProcessNode{16, 0.19, 0.138},   // 0.85 V
    ProcessNode{20, 0.21, 0.201},   // 0.9 V
    ProcessNode{32, 0.46, 0.541},   // 0.9 V
    ProcessNode{45, 1, 1.02},       // 1 V
    ProcessNode{65, 1.5, 1.68},     // 1.1 V
    ProcessNode{90, 2.8, 3.21},     // 1.2 V
    ProcessNode{130, 6.4, 6.3},     // 1.3 V
};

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

double energy_scale(const Hardware& hardware) {
  return at_node(hardware.process_nm, &ProcessNode::energy) / at_node(45, &ProcessNode::energy);
}

}  // namespace stridesim::isa
