#include "formats/workload.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  formats::parse_topology_workload(bytes, "topology.csv");
}
