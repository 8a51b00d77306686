#include "formats/tensor/file.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/support/scratch.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  static const test::Scratch scratch;
  const bool is_npy = bytes.starts_with("\x93NUMPY");
  // Converting reads every element, which shows a tensor that claims more than it holds.
  formats::load_tensor(scratch.write(is_npy ? "tensor.npy" : "tensor.pb", bytes)).floats();
}
