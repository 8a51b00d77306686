#pragma once

#include "formats/yaml/fields.hpp"
#include "schedule/schedule.hpp"

namespace stridesim::formats {

/// One item of a layer's `steps`.
schedule::Step read_schedule_step(const Field& step);

}  // namespace stridesim::formats
