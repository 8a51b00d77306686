#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stridesim/error.hpp"
#include "stridesim/hardware.hpp"
#include "stridesim/program.hpp"
#include "stridesim/tensor.hpp"

// Load, lower, compile, simulate. Each step throws an Error for what it refuses.
namespace stridesim {

namespace graph {
struct Graph;
}

/// A network as its file gives it. It never changes, and copies are cheap.
class Network {
 public:
  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;
  const std::vector<std::string>& warnings() const;

  /// A tensor for each input: the noise that `stridesim run --seed` makes.
  std::vector<Tensor> random_inputs(std::uint64_t seed = 1) const;

  /// The reference: runs the network directly on the host, in the model's own types.
  std::vector<Tensor> evaluate(const std::vector<Tensor>& inputs) const;

  // The rest is for stridesim's own use.
  explicit Network(std::shared_ptr<const graph::Graph> graph) : graph_(std::move(graph)) {}
  const graph::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const graph::Graph> graph_;
};

struct LoadOptions {
  std::map<std::string, int64_t> sizes;  ///< Dynamic sizes by name, as `--dim` sets them.

  /// By input name, as `--input` gives them: weights, or tensors whose shapes fix dynamic sizes.
  std::map<std::string, Tensor> inputs;

  bool onnx_rounding = false;  ///< As `--onnx-rounding`.

  std::vector<std::string> cut{};  ///< Tensors at which to end the network, as `--cut` names them.
};

/// Reads a shipped network by name, or an .onnx, .tflite, .yaml or SCALE-Sim .csv file.
Network load(const std::string& name_or_path, const LoadOptions& options = {});

/// A network, rewritten so that one hardware can run it.
class LoweredNetwork {
 public:
  /// The source's, and those of the rewrite.
  const std::vector<std::string>& warnings() const;

 private:
  struct State;
  friend LoweredNetwork lower(const Network& network, const Hardware& hardware, Lowering lowering,
                              Precision precision);
  friend Program compile(const LoweredNetwork& network, Objective objective);

  explicit LoweredNetwork(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Refuses, by node, what the hardware cannot run.
LoweredNetwork lower(const Network& network, const Hardware& hardware,
                     Lowering lowering = Lowering::automatic,
                     Precision precision = Precision::standard);

/// Tiles, schedules and verifies. It makes no weights: those wait until a run has values.
/// It may time a few schedules, as `simulate_timing` does.
Program compile(const LoweredNetwork& network, Objective objective = Objective::cycles);

/// The main figures of a layer or a run, as docs/results.md defines them.
struct Counts {
  int64_t cycles = 0;
  int64_t compute_cycles = 0;
  int64_t macs = 0;
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
};

struct LayerCounts : Counts {
  std::string name;
  std::string op;
};

struct Result : Counts {
  std::vector<LayerCounts> layers;
  std::vector<Tensor> outputs;  ///< In the model's order, shapes and types; none if timing-only.
  std::string json;             ///< Every figure, as `stridesim run --json` prints it.
};

// SystemC elaborates once in a process, so each of these runs in a child process. Call them as
// often as you like.

/// Runs the program on one NPU and its memory, with a tensor for each input. Call it before
/// making a thread or a SystemC object of your own.
Result simulate(const Program& program, const std::vector<Tensor>& inputs);

/// The same cycles, without values, whatever this process has made.
Result simulate_timing(const Program& program);

}  // namespace stridesim
