#include "compiler/emit/program_writer.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "compiler/emit/core_waits.hpp"
#include "compiler/emit/synchronise.hpp"

namespace stridesim::compiler {

void ProgramWriter::expect_instructions(int64_t count) {
  if (count > isa::kStreamedInstructionLimit - count_) {
    throw Error("",
                fmt::format("the program passes the limit of {} instructions; raise sram.bytes "
                            "or conv.accumulator_bytes, or use a smaller input",
                            isa::kStreamedInstructionLimit),
                Grounds::hardware("sram.bytes"));
  }
  if (!reader_ && count > capacity_ - count_) overflow();
}

void ProgramWriter::append(isa::Instruction&& instruction) {
  expect_instructions(1);
  ++count_;
  if (has_overflowed_) return;
  if (std::ssize(program_.instructions) == capacity_) {
    end_mirror();
    finish_part();
    begin_mirror();
  }
  program_.append(std::move(instruction));
}

void ProgramWriter::with_mirror(const std::optional<isa::Mirror>& mirror,
                                const std::function<void()>& emit) {
  mirror_ = mirror;
  begin_mirror();
  emit();
  end_mirror();
  mirror_.reset();
}

void ProgramWriter::finish_part() {
  derive_waits(program_.instructions);
  derive_core_waits(program_.instructions, exchanges_);
  if (!reader_) return;
  exchanges_.clear();
  reader_(program_);
  program_.instructions.clear();
  program_.mirrors.clear();
}

void ProgramWriter::begin_mirror() {
  if (mirror_) mirror_->first_instruction = std::ssize(program_.instructions);
}

void ProgramWriter::end_mirror() {
  if (!mirror_ || has_overflowed_) return;
  program_.mirrors.push_back(*mirror_);
  program_.mirrors.back().end_instruction = std::ssize(program_.instructions);
}

void ProgramWriter::overflow() {
  has_overflowed_ = true;
  program_.instructions = std::vector<isa::Instruction>();
  program_.mirrors = std::vector<isa::Mirror>();
}

}  // namespace stridesim::compiler
