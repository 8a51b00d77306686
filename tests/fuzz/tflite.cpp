#include "formats/tflite/import.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  formats::import_tflite(std::string(bytes), "model.tflite");
}
