#pragma once

#include <string>
#include <vector>

#include "isa/text/fields.hpp"

// A weights file is the content of a program's segments, end to end. The program holds each
// segment's checksum, so its instructions can be edited but another's weights cannot be taken.
namespace stridesim::isa::text {

/// Writes the file, and gives each segment's checksum.
std::vector<int64_t> save_weights(const std::string& path, const std::vector<Segment>& segments);

/// Segments that fill themselves from their values or from the file, or else refuse to.
std::vector<Segment> segments_from(const std::vector<SegmentLine>& lines, const std::string& path);

}  // namespace stridesim::isa::text
