#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "studies/sweep/definition.hpp"

// A sweep's design, by the values of its axes.
namespace stridesim::report {

std::vector<std::string> values_of(const studies::sweep::Sweep& sweep, int64_t design);

/// "conv.rows=16, sram.bytes=262144", without the values that it shares with `other`.
std::string design_text(const studies::sweep::Sweep& sweep, int64_t design,
                        std::optional<int64_t> other = {});

/// Numbers and truth values keep their kind.
nlohmann::ordered_json design_json(const studies::sweep::Sweep& sweep, int64_t design);

/// A key's value as `--set` takes it, with a size in KiB or more if that is exact.
std::string with_unit(std::string_view key, const std::string& value);

}  // namespace stridesim::report
