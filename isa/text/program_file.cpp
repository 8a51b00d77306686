#include "isa/text/program_file.hpp"

#include "base/files.hpp"
#include "isa/text/program_text.hpp"
#include "isa/text/weights.hpp"

namespace stridesim::isa {

// The name is not in the text, so a program cannot point at another file.
std::string weights_path(const std::string& path) { return path + ".weights"; }

void save_program(const std::string& path, const ProgramFile& file, bool with_weights) {
  std::vector<int64_t> checksums;
  if (with_weights && !file.program.segments.empty()) {
    checksums = text::save_weights(weights_path(path), file.program.segments);
  }
  write_file(path, print_program(file, checksums));
}

}  // namespace stridesim::isa
