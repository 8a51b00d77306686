#pragma once

#include <functional>
#include <iosfwd>
#include <string>

namespace stridesim {

/// As write_file, for content that is too long to hold at once.
void write_stream(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace stridesim
