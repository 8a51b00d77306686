#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/primitives.hpp"
#include "isa/hardware/hardware.hpp"
#include "lowering/options.hpp"

namespace stridesim::studies::regress {

enum class Op { conv, max_pool, average_pool };
constexpr auto names_of(Op /*tag*/) { return spelled("Conv", "MaxPool", "AveragePool"); }

enum class Activation { none, relu, relu6 };
constexpr auto names_of(Activation /*tag*/) { return spelled("none", "relu", "relu6"); }

/// What is added to a layer's result. Neither changes its shape.
enum class Branch {
  none,
  residual,  ///< A 1×1 Conv of that result.
  twin,      ///< The same layer with other weights, so both read one slice.
};

struct Layer {
  Op op = Op::conv;
  std::vector<Window> windows;  ///< They have no pads of their own under an `auto_pad`.
  graph::AutoPad auto_pad = graph::AutoPad::notset;
  int64_t filters_per_group = 1;
  int64_t groups = 1;
  bool bias = false;
  bool batch_norm = false;
  Activation activation = Activation::none;
  Branch branch = Branch::none;

  bool pads_to_same() const;
  Shape output_shape(const Shape& input) const;
  bool operator==(const Layer&) const = default;
};

/// The part of the hardware that the user chose.
struct Pins {
  std::optional<std::string> hardware;  ///< With it, no key is random.
  std::vector<std::string> settings;

  bool operator==(const Pins&) const = default;
};

/// Everything that one comparison depends on.
struct Case {
  std::string model;  ///< The user's workload, or empty for `input` and `layers`.
  Shape input;
  std::vector<Layer> layers;

  Pins pins;
  std::vector<std::string> settings;  ///< The random ones, as KEY=VALUE.
  std::optional<Lowering> lowering;   ///< Absent for all of them.
  Precision precision = Precision::standard;
  int64_t input_seed = 1;

  bool operator==(const Case&) const = default;
};

/// Whether every layer fits its input.
bool is_valid(const Case& test);

/// A valid case's cost under its dearest lowering, in units of about one element moved.
int64_t work_of(const Case& test);

/// No case is generated, or shrunk, to more work than this.
inline constexpr int64_t kWorkLimit = 200'000;

isa::Hardware hardware_of(const Case& test);

/// The layers as a YAML workload.
std::string to_yaml(const Case& test);

/// The shell command that repeats the case, given the path of its workload.
std::string command_for(const Case& test, const std::string& workload);

}  // namespace stridesim::studies::regress
