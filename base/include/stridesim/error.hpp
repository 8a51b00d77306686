#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace stridesim {

enum class RefusalKind {
  input,     ///< A file, an option or a call is wrong, whatever the hardware.
  hardware,  ///< The hardware lacks a unit, a type or room, or has a limit that is broken.
  lowering,  ///< A lowering left a Conv that the engine cannot run.
  host,      ///< This computer lacks the memory or the processes.
};

/// Why something is refused, for a program to act on.
struct Grounds {
  RefusalKind kind = RefusalKind::input;
  std::string key;  ///< The hardware key that stands in the way. Empty for `input` and `host`.

  static Grounds hardware(std::string key) { return {RefusalKind::hardware, std::move(key)}; }
  bool operator==(const Grounds&) const = default;
};

/// The user's input or request is refused. `where` names the file, node or key; `problem` says
/// what is wrong and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(const std::string& where, const std::string& problem, Grounds grounds = {})
      : std::runtime_error(where.empty() ? problem : where + ": " + problem),
        grounds_(std::move(grounds)) {}

  /// The same refusal, with `where` in front.
  Error(const std::string& where, const Error& inner)
      : Error(where, inner.what(), inner.grounds()) {}

  const Grounds& grounds() const { return grounds_; }

 private:
  Grounds grounds_;
};

/// stridesim broke one of its own rules, whatever the input was.
class InternalFault : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace stridesim
