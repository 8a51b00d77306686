#pragma once

#include <string>
#include <string_view>

#include "stridesim/error.hpp"

namespace stridesim {

inline void ensure(bool condition, std::string_view broken_rule) {
  if (!condition) throw InternalFault(std::string(broken_rule));
}

/// Runs `action`, putting `where` in front of any refusal.
template <class Action>
decltype(auto) within(const std::string& where, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(where, error);
  }
}

}  // namespace stridesim
