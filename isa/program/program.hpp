#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/program/instruction.hpp"
#include "isa/program/work.hpp"

namespace stridesim::isa {

inline constexpr int64_t kInstructionLimit = 4'000'000;  ///< Held at one time.
inline constexpr int64_t kStreamedInstructionLimit = 1'000'000'000;
inline constexpr int64_t kMemoryLimitBytes = int64_t{1} << 36;

/// A Conv with stride > kernel, before and after its lowering. Tensors have ONNX's axes.
struct Rewrite {
  Shape input;
  Shape padded;
  Shape sliced;  ///< As `padded` if nothing is sliced.
  Shape kernel_before;
  Shape stride_before;
  Shape kernel_after;
  Shape stride_after;

  bool operator==(const Rewrite&) const = default;
};

/// A node of the source network, with the nodes that were inserted for it or fused into it.
struct Layer {
  std::string name;
  std::string op;
  int64_t macs = 0;
  std::string lowering;             ///< How its stride > kernel is run; empty if it has none.
  std::vector<std::string> folded;  ///< The other source nodes that it computes.
  std::optional<Rewrite> rewrite;
  Work work;
  int64_t peak_sram_bytes = 0;  ///< Kept tensors and tile buffers.
  bool may_overflow = false;    ///< In fp16, without changing the model's answer.

  bool operator==(const Layer&) const = default;
};

/// Where the host puts a network input, or finds an output.
struct Port {
  std::string name;
  Shape shape;
  ElementType model_type = ElementType::fp32;  ///< The host converts from or to this.
  ElementType type = ElementType::fp16;        ///< As held in memory.
  int64_t address = 0;
  Pitches pitches;  ///< For the axes of stored_shape().
  /// `shape` with its channels split into planes, the last of which may have room to spare. Empty
  /// if they are not split.
  Shape blocked_shape;

  const Shape& stored_shape() const { return blocked_shape.empty() ? shape : blocked_shape; }

  bool operator==(const Port&) const = default;
};

/// Weights that are in memory at the start.
struct Segment {
  int64_t address = 0;
  int64_t bytes = 0;

  /// Writes the content. A timing-only run never calls it, and may leave it empty.
  std::function<void(std::span<std::byte>)> fill;
};

/// A tensor that is kept in SRAM, and its unused room in memory. A run that is to show its tensors
/// copies there what these instructions write of it.
struct Mirror {
  int64_t first_instruction = 0;
  int64_t end_instruction = 0;
  int64_t sram_address = 0;
  int64_t bytes = 0;
  int64_t memory_address = 0;
};

struct Program {
  std::string workload;
  std::string lowering;
  std::string precision;
  std::string objective = "cycles";
  int64_t memory_bytes = 0;  ///< Every memory address is below this.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Segment> segments;
  std::vector<Layer> layers;
  std::vector<Instruction> instructions;
  Traffic traffic;  ///< The network's weights, inputs and outputs.

  /// Where such a run leaves each value of the compiler's graph. The text form has neither.
  std::vector<std::optional<Port>> tensors;
  std::vector<Mirror> mirrors;  ///< In the order of their instructions.

  /// Refuses constants that their type cannot hold, and gives warnings of others. It reads them, so
  /// a timing-only run never calls it. It may be empty.
  std::function<std::vector<std::string>()> check_constants;

  /// Set if it has too many instructions to hold, and so holds none. It makes them anew, and gives
  /// them a part at a time. A part starts once the one before has retired, and its waits and
  /// mirrors count only its own instructions.
  std::function<void(const std::function<void(const Program&)>&)> stream;

  void append(Instruction&& instruction);

  /// Calls `visit` with each part, or with the program itself.
  void for_each_part(const std::function<void(const Program&)>& visit) const {
    stream ? stream(visit) : visit(*this);
  }

  /// Refuses a program that streams. `use` is what cannot take one.
  void require_whole(std::string_view use) const;
};

}  // namespace stridesim::isa
