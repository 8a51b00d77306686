#include "formats/scalesim/config.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) { formats::parse_scalesim_config(bytes); }
