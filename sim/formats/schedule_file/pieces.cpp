#include "formats/schedule_file/pieces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim::formats {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{2} << 20;

/// yaml-cpp stops at the end of the first document, which would drop the later layers in silence.
void refuse_second_document(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  bool begun = false;
  bool ended = false;
  for (int64_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with("---") || line.starts_with("...")) {
      ended = begun;
      line.remove_prefix(3);
    }
    line = trimmed(line);
    if (line.empty() || line.starts_with('#') || line.starts_with('%')) continue;
    if (ended) {
      throw Error(fmt::format("line {}", number),
                  "a second YAML document starts here; put all the layers in one list");
    }
    begun = true;
  }
}

/// The length of the first piece of `text`, which has at least one layer.
std::size_t first_piece_bytes(std::string_view text) {
  const std::size_t first_layer = std::min(text.find(kLayerOpening), text.size());
  const std::size_t bytes =
      std::min(text.find(kLayerOpening, first_layer + kPieceBytes), text.size());
  if (bytes > static_cast<std::size_t>(kYamlLimitBytes)) {
    throw Error("", fmt::format("a file of more than {} MiB must start each layer with '{}', as a "
                                "saved schedule does",
                                kYamlLimitBytes >> 20, kLayerOpening.substr(1)));
  }
  return bytes;
}

}  // namespace

void for_each_schedule_piece(std::string_view text,
                             const std::function<void(const YAML::Node&)>& read) {
  refuse_second_document(text);
  std::string lead_in;
  std::size_t lines_before = 0;
  do {
    const std::string_view piece = text.substr(0, first_piece_bytes(text));
    read(parse_yaml(lead_in.append(piece)));
    text.remove_prefix(piece.size());
    lines_before += std::ranges::count(piece, '\n');
    lead_in = std::string(lines_before, '\n') + "layers:";
  } while (!text.empty());
}

}  // namespace stridesim::formats
