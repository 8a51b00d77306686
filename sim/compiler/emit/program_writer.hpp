#pragma once

#include "isa/program/program.hpp"

namespace stridesim::compiler {

using PartReader = std::function<void(const isa::Program&)>;

/// Gathers a program's instructions, of which it holds at most `capacity`.
class ProgramWriter {
 public:
  /// With a `reader`, it hands them over whenever it is full. Without, it then drops them all.
  explicit ProgramWriter(int64_t capacity, PartReader reader = nullptr)
      : capacity_(capacity), reader_(std::move(reader)) {}

  isa::Program& program() { return program_; }
  bool has_overflowed() const { return has_overflowed_; }

  /// Refuses a step of `count` tiles at once if not even a stream may have so many.
  void expect_instructions(int64_t count);

  void append(isa::Instruction&& instruction);

  /// Mirrors what the instructions that `emit` appends write. Its own range of them is ignored.
  void with_mirror(const std::optional<isa::Mirror>& mirror, const std::function<void()>& emit);

  /// From here on, a core may read what the others have stored.
  void exchange() { exchanges_.push_back(program_.instructions.size()); }

  /// Gives the instructions that it holds their waits, and hands them to the reader if there is
  /// one.
  void finish_part();

 private:
  void begin_mirror();
  void end_mirror();
  void overflow();

  int64_t capacity_;
  PartReader reader_;
  isa::Program program_;
  int64_t count_ = 0;
  bool has_overflowed_ = false;
  std::optional<isa::Mirror> mirror_;
  std::vector<std::size_t> exchanges_;
};

}  // namespace stridesim::compiler
