#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "isa/program/program.hpp"
#include "runner/result.hpp"
#include "studies/comparison.hpp"

// What --json prints. Bytes in names that are not UTF-8 become U+FFFD.
namespace stridesim::report {

std::string dumped(const nlohmann::ordered_json& json);

nlohmann::ordered_json comparison_json(const studies::Comparison& comparison);

std::string json_text(const runner::Result& result);
std::string json_text(const studies::Comparison& comparison);

/// The program's size, not its instructions.
std::string json_text(const isa::Program& program);

}  // namespace stridesim::report
