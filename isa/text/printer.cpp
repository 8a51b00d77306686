#include <fmt/core.h>

#include <functional>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "isa/hardware/keys.hpp"
#include "isa/text/fields.hpp"
#include "isa/text/program_text.hpp"
#include "isa/text/syntax.hpp"

namespace stridesim::isa {
namespace {

template <class T>
std::string spell(const T& value);

std::string spell(const std::string& value) { return text::quote(value); }

template <class T>
std::string spell(const std::optional<T>& value) {
  return value ? spell(*value) : "";
}

/// Gathers " name=value" for each field that differs from its default.
template <class T>
struct FieldPrinter {
  const T& object;
  std::string printed;

  void operator()(std::string_view name, auto member) {
    static const T defaults{};
    print(name, std::invoke(member, object), std::invoke(member, defaults));
  }

  void operator()(std::string_view name, auto member, auto earlier) {
    print(name, object.*member, object.*earlier);
  }

  template <class Value>
  void print(std::string_view name, const Value& value, const Value& usual) {
    // Only the spelling tells −0 from 0, at any depth.
    const std::string spelling = spell(value);
    if (spelling != spell(usual)) printed.append(" ").append(name).append("=").append(spelling);
  }
};

template <class T>
std::string spell_fields(const T& object) {
  FieldPrinter<T> printer{object, ""};
  text::fields(text::Of<T>{}, printer);
  return std::move(printer.printed);
}

template <class T>
std::string spell(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return fmt::format("{}", value);
  } else if constexpr (requires { value.begin(); }) {
    std::string list;
    for (const auto& element : value) list.append(list.empty() ? "" : ", ").append(spell(element));
    return fmt::format("[{}]", list);
  } else {
    return fmt::format("({})", spell_fields(value).erase(0, 1));
  }
}

template <class T>
std::string line(std::string_view keyword, const T& object) {
  return fmt::format("{}{}\n", keyword, spell_fields(object));
}

std::string_view keyword_of(const Operation& operation) {
  return std::visit(Overloaded{[](const Transfer& transfer) { return name_of(transfer.route); },
                               [](const auto& other) { return other.kKeyword; }},
                    operation);
}

void print_hardware(const Hardware& hardware, std::string& out) {
  for (const HardwareKey& key : hardware_keys()) {
    const KeyValue value = key.get(hardware);
    if (value == key.get(Hardware{})) continue;
    const bool is_text = std::holds_alternative<std::string>(value);
    out += fmt::format("hardware {}={}\n", key.name,
                       is_text ? text::quote(to_text(value)) : to_text(value));
  }
}

// The comment on each line is the index by which messages name the instruction.
void print_layers(const Program& program, std::string& out) {
  const std::vector<Instruction>& instructions = program.instructions;
  int64_t begun = 0;
  int64_t current = -1;
  const auto begin_layers = [&](int64_t end) {
    for (; begun < end; current = begun++) out += line("\nlayer", program.layers.at(begun));
  };
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const int64_t layer = instructions[i].layer;
    begin_layers(layer + 1);
    if (std::exchange(current, layer) != layer) out += fmt::format("resume {}\n", layer);
    out += fmt::format("  {}  # {}\n", print_instruction(instructions[i]), i);
  }
  begin_layers(std::ssize(program.layers));
}

}  // namespace

std::string print_instruction(const Instruction& instruction) {
  const Operation& operation = instruction.operation;
  return fmt::format("{}{}{}", keyword_of(operation),
                     std::visit([](const auto& op) { return spell_fields(op); }, operation),
                     spell_fields(instruction));
}

std::string print_program(const ProgramFile& file, std::span<const int64_t> checksums) {
  const Program& program = file.program;
  program.require_whole("a text file");
  std::string out = fmt::format("{} {}\n", text::kFormatName, text::kFormatVersion);
  out += line("program", program);
  print_hardware(file.hardware, out);
  for (const Port& port : program.inputs) out += line("input", port);
  for (const Port& port : program.outputs) out += line("output", port);
  for (std::size_t i = 0; i < program.segments.size(); ++i) {
    text::SegmentLine segment{program.segments[i].address, program.segments[i].bytes};
    if (i < checksums.size()) segment.checksum = checksums[i];
    out += line("segment", segment);
  }
  print_layers(program, out);
  return out;
}

}  // namespace stridesim::isa
