#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stridesim {

/// A file of the source tree that is compiled into the program.
struct ShippedFile {
  std::string_view path;
  std::string_view text;
};

const std::vector<ShippedFile>& shipped_files();
std::string_view version();

/// The text of `folder`/`name`.yaml, if it is shipped.
std::optional<std::string_view> find_shipped(std::string_view folder, std::string_view name);

/// The names that find_shipped knows in `folder`.
std::vector<std::string_view> shipped_names(std::string_view folder);

/// The `description` in a file that find_shipped knows.
std::string shipped_description(std::string_view folder, std::string_view name);

}  // namespace stridesim
