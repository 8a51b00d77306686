#include "isa/scalesim_config.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) { isa::parse_scalesim_config(bytes); }
