#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/lines.hpp"
#include "base/text.hpp"
#include "isa/hardware/keys.hpp"
#include "isa/text/field_reader.hpp"
#include "isa/text/program_text.hpp"
#include "isa/text/weights.hpp"

namespace stridesim::isa {
namespace {

using text::Item;
using text::read_fields;
using Items = std::span<const Item>;

enum class Keyword { program, hardware, input, output, segment, layer, resume };
constexpr auto names_of(Keyword /*tag*/) {
  return spelled("program", "hardware", "input", "output", "segment", "layer", "resume");
}

/// Every keyword: those above, and then one for each of `operations`.
struct Vocabulary {
  std::vector<std::string_view> words{kNames<Keyword>.begin(), kNames<Keyword>.end()};
  std::vector<Operation> operations;

  Vocabulary() {
    for (const Route route : all_of<Route>()) add(name_of(route), Transfer{.route = route});
    add_others(Operation{});
  }

  void add(std::string_view word, Operation blank) {
    words.push_back(word);
    operations.push_back(std::move(blank));
  }

  template <class... Others>
  void add_others(const std::variant<Transfer, Others...>& /*any*/) {
    (add(Others::kKeyword, Others{}), ...);
  }

  std::size_t position_of(Items line) const {
    if (line.empty() || !line[0].name.empty() || line[0].kind != Item::Kind::word) {
      throw Error("", "a line starts with a keyword, such as load; an instruction takes one line");
    }
    return choose(line[0].word, words);
  }
};

Instruction read_instruction(Operation blank, Items items) {
  Instruction instruction{.operation = std::move(blank)};
  std::visit([&](auto& op) { read_fields(items, op, instruction); }, instruction.operation);
  return instruction;
}

void check_version(Items line) {
  if (line.size() != 2 || lower_case(line[0].word) != text::kFormatName) {
    throw Error("", fmt::format("a program is UTF-8 text that starts with the line '{} {}'",
                                text::kFormatName, text::kFormatVersion));
  }
  if (parse_integer(line[1].word) != text::kFormatVersion) {
    throw Error("", fmt::format("it has format version {}, not {}; compile it again", line[1].word,
                                text::kFormatVersion));
  }
}

// Conversion to an integer type would truncate or saturate in silence.
void check_representable(double value, ElementType type) {
  double stored = 0;
  double restored = 0;
  const auto bytes = [](double& number) { return reinterpret_cast<std::byte*>(&number); };
  convert(bytes(value), ElementType::fp64, bytes(stored), type, 1);
  convert(bytes(stored), type, bytes(restored), ElementType::fp64, 1);
  if (is_float(type) ? std::isinf(restored) == std::isinf(value) : restored == value) return;
  throw Error("values", fmt::format("{} does not fit {}", value, name_of(type)));
}

class Parser {
 public:
  void add_line(Items line) {
    if (line.empty()) return;
    if (!std::exchange(has_version_, true)) return check_version(line);
    const std::size_t keyword = vocabulary_.position_of(line);
    const Items items = line.subspan(1);
    Program& program = file_.program;
    if (keyword >= kCount<Keyword>)
      return add_instruction(
          read_instruction(vocabulary_.operations[keyword - kCount<Keyword>], items));
    switch (static_cast<Keyword>(keyword)) {
      case Keyword::program: return add_header(items);
      case Keyword::hardware: return add_hardware(items);
      case Keyword::input: return read_fields(items, program.inputs.emplace_back());
      case Keyword::output: return read_fields(items, program.outputs.emplace_back());
      case Keyword::segment: return add_segment(items);
      case Keyword::layer:
        layer_ = std::ssize(program.layers);
        return read_fields(items, program.layers.emplace_back());
      case Keyword::resume: return resume(items);
    }
  }

  ProgramFile finish(const std::string& weights_path) {
    if (!has_version_) check_version({});
    file_.program.segments = text::segments_from(segments_, weights_path);
    return std::move(file_);
  }

 private:
  void add_header(Items items) {
    if (std::exchange(has_header_, true)) throw Error("", "there is already a 'program' line");
    read_fields(items, file_.program);
  }

  void add_hardware(Items items) {
    for (const Item& item : items) {
      if (item.name.empty()) throw Error("", "expected key=value; put a list in quotes");
      set_key(file_.hardware, item.name, text::word_of(item));
    }
  }

  void add_segment(Items items) {
    text::SegmentLine& segment = segments_.emplace_back();
    read_fields(items, segment);
    if (!segment.values.empty()) {
      const int64_t bytes = std::ssize(segment.values) * bytes_of(segment.type);
      if (segment.checksum) throw Error("", "a segment has values or a checksum, not both");
      if (segment.bytes != 0 && segment.bytes != bytes) {
        throw Error("bytes", fmt::format("the values take {}, not {}", bytes, segment.bytes));
      }
      for (const double value : segment.values) check_representable(value, segment.type);
      segment.bytes = bytes;
    }
    if (segment.bytes < 0 || segment.bytes > kMemoryLimitBytes - segment_bytes_) {
      throw Error("bytes",
                  fmt::format("segments must take from 0 to {} in all", kMemoryLimitBytes));
    }
    segment_bytes_ += segment.bytes;
  }

  void resume(Items items) {
    const bool is_number =
        items.size() == 1 && items[0].name.empty() && items[0].kind == Item::Kind::word;
    layer_ = is_number ? parse_integer(items[0].word) : -1;
    if (layer_ >= 0 && layer_ < std::ssize(file_.program.layers)) return;
    throw Error("", "resume takes the number of an earlier layer, counted from 0");
  }

  void add_instruction(Instruction instruction) {
    Program& program = file_.program;
    if (std::ssize(program.instructions) == kInstructionLimit) {
      throw Error("", fmt::format("a program holds at most {} instructions", kInstructionLimit));
    }
    if (program.layers.empty()) program.layers.push_back({.name = "main"});
    instruction.layer = layer_;
    program.append(std::move(instruction));
  }

  Vocabulary vocabulary_;
  ProgramFile file_;
  std::vector<text::SegmentLine> segments_;
  int64_t segment_bytes_ = 0;
  int64_t layer_ = 0;
  bool has_version_ = false;
  bool has_header_ = false;
};

}  // namespace

ProgramFile parse_program(std::string_view text, const std::string& weights_path) {
  Parser parser;
  for_each_line(text, [&](int64_t /*number*/, std::string_view line) {
    try {
      parser.add_line(text::parse_line(line));
    } catch (const Error& error) {  // An escape in quoted text may stand for any byte.
      throw Error("", printable(error.what()));
    }
  });
  return parser.finish(weights_path);
}

}  // namespace stridesim::isa
