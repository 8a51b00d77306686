#include "isa/verifier/verifier.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "isa/program/port.hpp"
#include "isa/verifier/claims.hpp"
#include "isa/verifier/core_ordering.hpp"
#include "isa/verifier/limits.hpp"
#include "isa/verifier/well_formed.hpp"
#include "isa/verifier/written_bytes.hpp"

namespace stridesim::isa {
namespace {

std::vector<Access> accesses_of(const Port& port, bool writes) {
  std::vector<Access> accesses;
  for (StridedCopy& runs : copies_of(port, Direction::from_memory)) {
    runs.source += port.address;
    accesses.push_back({Space::memory, writes, as_set(std::move(runs))});
  }
  return accesses;
}

class Verifier {
 public:
  Verifier(const Program& program, const Hardware& hardware)
      : program_(program),
        hardware_(hardware),
        sizes_{{program.memory_bytes, hardware.sram_bytes, hardware.sums_bytes()}},
        written_(hardware.system_cores) {}

  void run() {
    check_range("memory_bytes", program_.memory_bytes, 0, kMemoryLimitBytes);
    check_claims(program_);
    for (std::size_t i = 0; i < program_.segments.size(); ++i) {
      within(fmt::format("segment {}", i), [&] { check_segment(program_.segments[i]); });
    }
    for (const Port& port : program_.inputs) check_port("input", port, /*writes=*/true);
    program_.for_each_part([&](const Program& part) { check_part(part.instructions); });
    for (const Port& port : program_.outputs) check_port("output", port, /*writes=*/false);
  }

 private:
  void check_part(std::span<const Instruction> instructions) {
    check_range("the number of instructions", std::ssize(instructions), 0, kInstructionLimit);
    const int64_t cores = cores_in(instructions);
    if (cores > hardware_.system_cores) {
      throw Error("",
                  fmt::format("the program needs {} cores, but system.cores is {}", cores,
                              hardware_.system_cores),
                  Grounds::hardware("system.cores"));
    }
    std::vector<Ordering> orderings(cores, Ordering(instructions));
    CoreOrdering between_cores(instructions, cores);
    if (program_.stream) runs_ = 0;  // The limit is for each part.
    for (InstructionIndex i = 0; i < std::ssize(instructions); ++i) {
      try {
        check_instruction(instructions[i], i, orderings, between_cores);
      } catch (const Error& error) {  // Not `within`: the place is formatted only when needed.
        throw Error(place_of(instructions[i], i), error);
      }
    }
  }

  void check_segment(const Segment& segment) {
    check_well_formed(segment);
    const Access access{
        Space::memory, true, {.source = segment.address, .run_bytes = segment.bytes}};
    check_extent(access);
    track_content(access);
  }

  void check_port(std::string_view kind, const Port& port, bool writes) {
    within(fmt::format("{} '{}'", kind, printable(port.name)), [&] {
      check_well_formed(port);
      for (const Access& access : accesses_of(port, writes)) {
        check_extent(access);
        track_content(access);
      }
    });
  }

  void check_instruction(const Instruction& instruction, InstructionIndex index,
                         std::span<Ordering> orderings, CoreOrdering& between_cores) {
    if (program_.layers.empty()) throw Error("", "the program has no layer to hold it");
    check_range("layer", instruction.layer, 0, std::ssize(program_.layers) - 1);

    check_range("core", instruction.core, 0, hardware_.system_cores - 1);

    const Effort effort = check_well_formed(instruction.operation, hardware_);
    work_ += effort.work;
    check_range("the program's number of products and elements", work_, 0, kWorkLimit);
    runs_ += effort.descriptors;

    const std::span<const Access> accesses = footprints_.of(instruction.operation);
    for (const Access& access : accesses) check_extent(access);
    orderings[instruction.core].check(index, accesses);
    if (orderings.size() > 1) {
      between_cores.check(index, accesses, written_[0][Space::memory]);
    } else if (!instruction.core_waits.empty()) {
      throw Error("", "it has core_waits, but there is no other core");
    }
    for (const Access& access : accesses) track_content(access, instruction.core);
  }

  void check_extent(const Access& access) {
    static constexpr PerEnum<Space, std::string_view> kKeys{
        spelled("memory_bytes", "sram.bytes", "conv.accumulator_bytes")};
    if (access.end() > sizes_[access.space]) {
      const bool on_chip = access.space != Space::memory;
      throw Error("",
                  fmt::format("it needs {} bytes of {}, but {} is {}", access.end(),
                              name_of(access.space), kKeys[access.space], sizes_[access.space]),
                  on_chip ? Grounds::hardware(std::string(kKeys[access.space])) : Grounds{});
    }
    // A long run takes a step for each page.
    const int64_t steps = ceil_div(access.runs.run_bytes, WrittenBytes::kPageBytes);
    runs_ += std::min(saturating_mul(access.runs.runs(), steps), kReachLimit);
    check_range("the program's number of contiguous runs", runs_, 0, kRunLimit);
  }

  void track_content(const Access& access, std::int32_t core = 0) {
    WrittenBytes& written = written_[access.space == Space::memory ? 0 : core][access.space];
    if (access.writes) {
      written.add(access);
    } else if (const std::optional<int64_t> address = written.find_missing(access)) {
      throw Error("", fmt::format("it reads {} address {}, which nothing has written",
                                  name_of(access.space), *address));
    }
  }

  std::string place_of(const Instruction& instruction, InstructionIndex index) const {
    const bool named = instruction.layer >= 0 && instruction.layer < std::ssize(program_.layers);
    return fmt::format(
        "instruction {} ({} queue{})", index, name_of(queue_of(instruction.operation)),
        named ? fmt::format(", layer '{}'", printable(program_.layers[instruction.layer].name))
              : "");
  }

  const Program& program_;
  const Hardware& hardware_;
  PerEnum<Space, int64_t> sizes_;
  Footprints footprints_;
  std::vector<PerEnum<Space, WrittenBytes>> written_;  ///< By core. The first has the memory.
  int64_t work_ = 0;
  int64_t runs_ = 0;
};

}  // namespace

void verify(const Program& program, const Hardware& hardware) {
  require_consistent(hardware);
  Verifier(program, hardware).run();
}

}  // namespace stridesim::isa
