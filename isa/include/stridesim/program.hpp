#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "stridesim/hardware.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim {

namespace isa {
struct Program;
}

/// An input or output of a network.
struct TensorInfo {
  std::string name;
  ElementType type = ElementType::fp32;
  Shape shape;
};

/// The NPU's instructions for one network, verified for the hardware that they were compiled for.
/// It never changes, and copies are cheap.
class Program {
 public:
  /// Reads the .asm file that `stridesim compile` wrote.
  explicit Program(const std::string& path);

  const Hardware& hardware() const { return hardware_; }

  /// False if only its timing has meaning: a float model in int8, or a file without weights.
  bool has_values() const { return has_values_; }

  /// The size of the one stretch of memory that holds its weights, inputs, outputs and the rest.
  int64_t memory_bytes() const;

  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;

  /// Before a run: puts the weights and `inputs` into that stretch, in the device's layout.
  void write_image(const std::vector<Tensor>& inputs, std::span<std::byte> memory) const;

  /// After a run: takes the outputs from that stretch, in the model's shapes and types.
  std::vector<Tensor> read_outputs(std::span<const std::byte> memory) const;

  // The rest is for stridesim's own use.
  Program(std::shared_ptr<const isa::Program> verified, Hardware hardware, bool has_values = true)
      : code_(std::move(verified)), hardware_(std::move(hardware)), has_values_(has_values) {}
  const isa::Program& code() const { return *code_; }
  void require_values() const;

 private:
  std::shared_ptr<const isa::Program> code_;
  Hardware hardware_;
  bool has_values_;
};

}  // namespace stridesim
