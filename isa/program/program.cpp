#include "isa/program/program.hpp"

#include <utility>

#include "base/huge_pages.hpp"

namespace stridesim::isa {

void Program::append(Instruction&& instruction) {
  if (instructions.size() == instructions.capacity()) grow_into_huge_pages(instructions);
  instructions.push_back(std::move(instruction));
}

}  // namespace stridesim::isa
