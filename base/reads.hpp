#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "stridesim/error.hpp"

// Shows a caller what the readers below it get from the user's files. Opening those files again
// would not do, since their names may have other content by then.
namespace stridesim {

using ByteSink = std::function<void(std::string_view)>;

struct OpenedFile {
  std::string path;
  std::string version;  ///< Equal for two openings of one unchanged file. Empty if unknown.
  /// Gives the content that the reader sees, in parts. It works only during the observer's call.
  std::function<void(const ByteSink&)> show;
};

struct ReadObserver {
  std::function<void(const OpenedFile&)> on_open;
  /// Hears that a file can no longer give that content, before anything can catch the refusal.
  std::function<void(const Error&)> on_failure;
};

/// Runs `action`, and tells `observer` of the reads that it makes in this thread.
void observe_reads(const ReadObserver& observer, const std::function<void()>& action);

// For the readers.
void note_opened(const OpenedFile& file);
void note_failed_read(const Error& failure);

}  // namespace stridesim
