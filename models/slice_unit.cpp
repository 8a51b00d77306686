#include "models/slice_unit.hpp"

#include <algorithm>

namespace stridesim::models {

SliceUnit::SliceUnit(const sc_core::sc_module_name& name) : sc_module(name) { in.bind(*this); }

int64_t SliceUnit::pass(const Packet& packet) {
  const StreamWork& work = packet.work;
  if (work.runs == 0) return out->write(packet, {}).words.end;

  const Words words = realigner_.read(work, packet.arrival, packet.is_sliced ? free_ : 0);
  const Written written = out->write(packet, words);
  realigner_.hold(written.words);
  if (packet.is_sliced) {
    packet.record.slice.add({std::max(free_, packet.set_up), written.words.end},
                            std::max(work.read_cycles, work.write_cycles), written.late_cycles);
    free_ = written.words.end - 1;
  }
  return written.words.end;
}

}  // namespace stridesim::models
