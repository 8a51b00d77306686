#include "models/rules/run_writer.hpp"

#include <algorithm>
#include <cstring>

namespace stridesim::models {

RunWriter::RunWriter(const isa::Transfer& transfer) : element_bytes_(bytes_of(transfer.type)) {
  convert(reinterpret_cast<const std::byte*>(&transfer.fill), ElementType::fp32, fill_.data(),
          transfer.type, 1);
}

void RunWriter::write(const Run& run, const std::byte* source, std::byte* sram) const {
  std::byte* target = sram + run.target;
  if (!run.pads) {
    std::memmove(target, source + run.source, run.bytes);
    return;
  }
  std::memcpy(target, fill_.data(), element_bytes_);
  for (int64_t done = element_bytes_; done < run.bytes; done *= 2) {
    std::memcpy(target + done, target, std::min(done, run.bytes - done));
  }
}

}  // namespace stridesim::models
