#pragma once

#include <set>
#include <string>

namespace stridesim::formats {

/// Every file that loading a workload reads; none for a shipped one.
std::set<std::string> files_of(const std::string& name_or_path);

}  // namespace stridesim::formats
