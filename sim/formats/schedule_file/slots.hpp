#pragma once

#include <array>
#include <string_view>

#include "schedule/schedule.hpp"

namespace stridesim::formats {

struct SlotKey {
  std::string_view name;
  int64_t schedule::Slots::*count;
};

/// The keys under `slots`, for both the reader and the writer.
inline constexpr std::array kSlotKeys{
    SlotKey{"weights", &schedule::Slots::weights},   SlotKey{"input", &schedule::Slots::input},
    SlotKey{"residual", &schedule::Slots::residual}, SlotKey{"output", &schedule::Slots::output},
    SlotKey{"lists", &schedule::Slots::lists},       SlotKey{"sums", &schedule::Slots::sums},
};

}  // namespace stridesim::formats
