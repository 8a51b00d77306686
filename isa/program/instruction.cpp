#include "isa/program/instruction.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace stridesim::isa {

Queue queue_of(const Operation& operation) {
  return std::visit(Overloaded{[](const Transfer& transfer) {
                                 if (transfer.route == Route::store) return Queue::store;
                                 if (transfer.weight_channel) return Queue::weights;
                                 return transfer.route == Route::move ? Queue::move : Queue::load;
                               },
                               [](const auto& other) { return other.kQueue; }},
                    operation);
}

int64_t cores_in(std::span<const Instruction> instructions) {
  int64_t highest = 0;
  for (const Instruction& instruction : instructions) {
    highest = std::max<int64_t>(highest, instruction.core);
    for (const CoreWait& wait : instruction.core_waits)
      highest = std::max<int64_t>(highest, wait.core);
  }
  return highest + 1;
}

bool is_on_integers(const Map& map) {
  return has_integer_form(map.function) && map.output.is_integer() &&
         std::ranges::all_of(map.inputs, &Operand::is_integer);
}

bool is_on_integers(const Reduce& reduce) {
  return reduce.input.is_integer() && reduce.output.is_integer() && reduce.divisor == 1 &&
         (!reduce.partial || reduce.partial->is_integer());
}

}  // namespace stridesim::isa
