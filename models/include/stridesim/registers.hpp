#pragma once

#include <cstdint>

namespace stridesim {

/// The NPU's registers, by byte offset. Each takes whole accesses of 8 bytes in the host's order.
enum class Register : std::uint64_t {
  program = 0x00,           ///< Read, write: a handle from Npu::install.
  memory_base = 0x08,       ///< Read, write: the bus address of the program's address 0.
  start = 0x10,             ///< Write: runs the program. An error while one is running.
  status = 0x18,            ///< Read: a Status.
  cycles = 0x20,            ///< Read: from the start to the latest retirement.
  dram_read_bytes = 0x28,   ///< Read: of the retired instructions.
  dram_write_bytes = 0x30,  ///< Read: of the retired instructions.
  interrupt_clear = 0x38,   ///< Write: lowers the interrupt.
};

enum class Status : std::uint64_t { idle, running, done, faulted };

}  // namespace stridesim
