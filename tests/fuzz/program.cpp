#include "formats/migrations/program.hpp"
#include "isa/text/program_text.hpp"
#include "isa/verifier/verifier.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  const isa::ProgramFile file =
      isa::parse_program(formats::migrations::upgrade_program(std::string(bytes)));
  isa::verify(file.program, file.hardware);
}
