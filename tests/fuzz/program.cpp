#include "isa/text/program_text.hpp"
#include "isa/verifier/verifier.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  const isa::ProgramFile file = isa::parse_program(bytes);
  isa::verify(file.program, file.hardware);
}
