#include "runner/events.hpp"

#include "base/overloaded.hpp"
#include "isa/cost/cost.hpp"
#include "isa/program/transfer.hpp"

namespace stridesim::runner {
namespace {

constexpr int64_t kSumBytes = 4;

int64_t sram_bytes(const isa::Transfer& transfer) {
  if (transfer.route == isa::Route::discard) return 0;
  const int64_t read = transfer.route == isa::Route::move ? isa::source_bytes(transfer) : 0;
  return read + isa::target_bytes(transfer);
}

}  // namespace

void count_events(const isa::Operation& operation, const isa::Hardware& hardware,
                  Counters& counters) {
  const auto count_words = [&](const auto& computation) {
    const isa::Demand demand = isa::demand(computation, hardware);
    counters.sram_access_bytes += demand.sram_words * hardware.sram_word_bytes;
    counters.line_buffer_access_bytes += demand.line_buffer_bytes;
    counters.vector_operations += demand.operations;
  };
  std::visit(
      Overloaded{[&](const isa::Transfer& transfer) {
                   counters.sram_access_bytes += sram_bytes(transfer);
                   if (transfer.dequantizes) {
                     counters.dequantized_weights += transfer.axes[0].count;
                   } else if (transfer.compression > 1) {
                     counters.decoded_bytes += isa::target_bytes(transfer);
                   }
                 },
                 [&](const isa::Conv& conv) {
                   count_words(conv);
                   const int64_t macs = isa::executed_macs(conv, hardware);
                   counters.*Counters::macs_in(conv.input_type) += macs;
                   if (isa::takes_depthwise_mode(conv, hardware)) counters.depthwise_macs += macs;
                   counters.accumulator_access_bytes +=
                       isa::accumulator_accesses(conv, hardware) * kSumBytes;
                 },
                 [&](const isa::Drain& drain) {
                   count_words(drain);
                   counters.vector_operations += element_count(drain.shape) * (drain.table ? 2 : 1);
                   counters.accumulator_access_bytes += element_count(drain.shape) * kSumBytes;
                 },
                 count_words},
      operation);
}

}  // namespace stridesim::runner
