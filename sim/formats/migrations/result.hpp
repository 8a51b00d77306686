#pragma once

#include <nlohmann/json_fwd.hpp>

namespace stridesim::formats::migrations {

/// Gives each run in a stored result of `run` or `compare` the fields that today's reader needs.
/// A counter that its release did not keep is 0.
void upgrade_result(nlohmann::json& result);

}  // namespace stridesim::formats::migrations
