#include "isa/program/instruction.hpp"

#include "base/overloaded.hpp"

namespace stridesim::isa {

Queue queue_of(const Operation& operation) {
  return std::visit(Overloaded{[](const Transfer& transfer) {
                                 if (transfer.route == Route::store) return Queue::store;
                                 if (transfer.weight_channel) return Queue::weights;
                                 return transfer.route == Route::move ? Queue::move : Queue::load;
                               },
                               [](const Conv&) { return Queue::conv; },
                               [](const Drain&) { return Queue::output; },
                               [](const Map&) { return Queue::vector; },
                               [](const Reduce&) { return Queue::vector; }},
                    operation);
}

}  // namespace stridesim::isa
