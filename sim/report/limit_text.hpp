#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "isa/hardware/hardware.hpp"

// An engine's limits on stride, kernel and dilation, as the reports name them.
namespace stridesim::report {

/// "the limit conv.max_stride=1", or "the limits … and …". Empty if it has none.
std::string limits_text(const isa::Hardware& hardware);

/// The value of each that is set, by its key.
nlohmann::ordered_json limits_json(const isa::Hardware& hardware);

/// After a space, that the baselines lack them. Empty if it has none.
std::string baselines_lack_limits(const isa::Hardware& hardware);

/// "With the fused lowering", and the limits.
std::string with_lowering(std::string_view lowering, const isa::Hardware& hardware);

/// What the baselines' engines have that the lowerings do without.
std::string_view native_abilities(const isa::Hardware& hardware);

/// What a Conv has that needs a lowering.
std::string cause_of_lowering(const isa::Hardware& hardware);

}  // namespace stridesim::report
