#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "isa/hardware/hardware.hpp"

namespace stridesim::formats {

/// Reads a shipped description by name, a YAML file, following `extends`, or a SCALE-Sim .cfg file.
/// `warn` hears of the settings in a .cfg that have no effect, and of the keys that an old file's
/// upgrade changes.
isa::Hardware load_hardware(const std::string& name_or_path,
                            const std::function<void(const std::string&)>& warn = {});

/// Reads the text of a hardware YAML file. The files that it names are relative to `folder`.
isa::Hardware parse_hardware(std::string_view text, const std::string& folder);

/// As set_key, for a value that is written in a file of `folder`: a file that the value names lies
/// beside that one.
void set_key_from(const std::string& folder, isa::Hardware& hardware, std::string_view name,
                  const std::string& text);

}  // namespace stridesim::formats
