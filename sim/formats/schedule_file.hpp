#pragma once

#include <string>
#include <string_view>

#include "schedule/schedule.hpp"

// A schedule as a YAML file that users save, edit and pin.
namespace stridesim::formats {

inline constexpr int64_t kScheduleVersion = 2;

/// Text that `parse_schedule` reads back to the same value.
std::string schedule_text(const schedule::Schedule& schedule);

/// Refuses what is wrong for any network and hardware, naming `origin`, the layer, the line and
/// the key. Whether the schedule suits a given network and hardware is for the compiler to say.
/// The pins of an earlier version still need their migration, which takes the network.
schedule::Pins parse_schedule(std::string_view text, const std::string& origin);

schedule::Pins load_schedule(const std::string& path);

}  // namespace stridesim::formats
