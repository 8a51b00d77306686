#include "formats/program_file.hpp"

#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "formats/migrations/program.hpp"
#include "isa/text/program_text.hpp"

namespace stridesim::formats {

isa::ProgramFile load_program(const std::string& path) {
  constexpr int64_t kLimitBytes = int64_t{2} << 30;
  std::string text = read_file(path, kLimitBytes);
  note_input(isa::weights_path(path));
  return within(path, [&] {
    return isa::parse_program(migrations::upgrade_program(std::move(text)),
                              isa::weights_path(path));
  });
}

}  // namespace stridesim::formats
