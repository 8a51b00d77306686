#include "schedule/schedule.hpp"

namespace stridesim::schedule {

const Layer* find_layer(const Schedule& schedule, std::string_view name) {
  const Layer* found = nullptr;
  for_each_layer(schedule, [&](const Layer& layer) {
    if (layer.name == name) found = &layer;
  });
  return found;
}

}  // namespace stridesim::schedule
