#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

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

inline void ensure(bool condition, std::string_view broken_rule) {
  if (!condition) throw InternalFault(std::string(broken_rule));
}

/// Runs `action`, putting `where` in front of any refusal.
template <class Action>
decltype(auto) within(const std::string& where, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(where, error.what());
  }
}

}  // namespace stridesim
