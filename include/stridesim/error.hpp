#pragma once

#include <stdexcept>
#include <string>

namespace stridesim {

/// The user's input or request is refused. `where` names the file, node or key; `problem` says
/// what is wrong and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(const std::string& where, const std::string& problem)
      : std::runtime_error(where.empty() ? problem : where + ": " + problem) {}
};

/// stridesim broke one of its own rules, whatever the input was.
class InternalFault : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace stridesim
