#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

#include "runner/result.hpp"

namespace stridesim::runner {

inline constexpr int64_t kResultSchema = 1;

/// The content of result.json: everything but the output tensors.
nlohmann::ordered_json to_json(const Result& result);

/// Takes only today's fields: a stored result goes through formats/migrations first.
Result result_from_json(const nlohmann::ordered_json& json);

/// The whole result as bytes, for passing between processes of one build.
std::string serialise(const Result& result);
Result deserialise(std::string_view bytes);
std::string serialise_tensors(const std::vector<Tensor>& tensors);
std::vector<Tensor> deserialise_tensors(std::string_view bytes);

}  // namespace stridesim::runner
