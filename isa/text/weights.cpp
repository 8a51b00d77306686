#include "isa/text/weights.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace stridesim::isa::text {
namespace {

using Fill = decltype(Segment::fill);

constexpr std::string_view kRemedy =
    "compile the program again with its weights, or use --timing-only";

// FNV-1a, cut to a non-negative number. It finds mix-ups and damage, not forgery.
int64_t checksum_of(std::span<const std::byte> content) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : content) {
    hash = (hash ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
  }
  return static_cast<int64_t>(hash >> 1);
}

struct FromFile {
  std::string path;
  int64_t file_bytes = 0;
  int64_t offset = 0;
  int64_t checksum = 0;

  void operator()(std::span<std::byte> content) const {
    std::error_code failure;
    const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path, failure));
    if (failure) refuse("cannot read the weights: " + failure.message());
    if (bytes != file_bytes) {
      refuse(
          fmt::format("it holds {} bytes, but the program's weights take {}", bytes, file_bytes));
    }
    std::ifstream file(path, std::ios::binary);
    file.seekg(offset).read(reinterpret_cast<char*>(content.data()), std::ssize(content));
    if (!file) refuse("cannot read the weights");
    if (checksum_of(content) != checksum) refuse("it is damaged or belongs to another program");
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw Error(path, fmt::format("{}; {}", problem, kRemedy));
  }
};

Fill from_values(const SegmentLine& line) {
  return [line](std::span<std::byte> content) {
    ensure(std::ssize(content) == line.bytes, "a segment is filled at the wrong size");
    convert(std::as_bytes(std::span(line.values)).data(), ElementType::fp64, content.data(),
            line.type, std::ssize(line.values));
  };
}

Fill from_nowhere(int64_t address) {
  return [address](std::span<std::byte> /*content*/) {
    throw Error(fmt::format("the segment at address {}", address),
                fmt::format("it has no weights; give it values=[...], {}", kRemedy));
  };
}

}  // namespace

std::vector<int64_t> save_weights(const std::string& path, const std::vector<Segment>& segments) {
  int64_t total_bytes = 0;
  for (const Segment& segment : segments) total_bytes += segment.bytes;
  std::string file(total_bytes, '\0');
  std::span<std::byte> rest = std::as_writable_bytes(std::span(file));

  std::vector<int64_t> checksums;
  for (const Segment& segment : segments) {
    ensure(segment.fill != nullptr, "a program compiled for timing has no weights to save");
    const std::span<std::byte> content = rest.first(segment.bytes);
    segment.fill(content);
    checksums.push_back(checksum_of(content));
    rest = rest.subspan(content.size());
  }
  write_file(path, file);
  return checksums;
}

std::vector<Segment> segments_from(const std::vector<SegmentLine>& lines, const std::string& path) {
  int64_t file_bytes = 0;
  for (const SegmentLine& line : lines) file_bytes += line.checksum ? line.bytes : 0;

  std::vector<Segment> segments;
  int64_t offset = 0;
  for (const SegmentLine& line : lines) {
    Fill fill = line.values.empty() ? from_nowhere(line.address) : from_values(line);
    if (line.checksum) {
      fill = FromFile{path, file_bytes, offset, *line.checksum};
      offset += line.bytes;
    }
    segments.push_back({line.address, line.bytes, std::move(fill)});
  }
  return segments;
}

}  // namespace stridesim::isa::text
