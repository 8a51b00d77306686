#include "formats/workload.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/support/scratch.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  static const test::Scratch scratch;
  formats::load_workload(scratch.write("model.onnx", bytes));
}
