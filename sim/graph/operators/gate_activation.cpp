#include "graph/operators/gate_activation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"

namespace stridesim::graph {
namespace {

/// What is left of a function once its other steps are emitted. The caller chooses its type.
struct LastStep {
  Elementwise step;
  std::vector<ValueId> operands;
};

template <Function Applied>
LastStep plain_gate(Context& /*call*/, ValueId x, float alpha, float beta) {
  return {{Applied, alpha, beta}, {x}};
}

LastStep affine_gate(Context& call, ValueId x, float alpha, float beta) {
  return {{Function::affine}, {x, call.coefficient(alpha), call.coefficient(beta)}};
}

LastStep thresholded_gate(Context& call, ValueId x, float alpha, float /*beta*/) {
  const ValueId passes =
      mapped(call, Function::less_equal, {call.coefficient(alpha), x}, ElementType::boolean);
  return {{Function::select}, {passes, x, call.coefficient(0)}};
}

LastStep scaled_tanh_gate(Context& call, ValueId x, float alpha, float beta) {
  const ValueId scaled = mapped_in_fp32(call, Function::multiply, {x, call.coefficient(beta)});
  return {{Function::multiply},
          {mapped_in_fp32(call, Function::tanh, {scaled}), call.coefficient(alpha)}};
}

LastStep softsign_gate(Context& call, ValueId x, float /*alpha*/, float /*beta*/) {
  const ValueId size = mapped_in_fp32(call, Function::abs, {x});
  return {{Function::divide},
          {x, mapped_in_fp32(call, Function::add, {size, call.coefficient(1)})}};
}

struct GateKind {
  std::string_view name;
  LastStep (*build)(Context& call, ValueId x, float alpha, float beta);
  std::array<float, 2> defaults{};
  std::size_t parameters = 0;            ///< How many of alpha and beta the call's lists may set.
  bool onnxruntime_has_defaults = true;  ///< In a GRU or an LSTM. Otherwise it takes 0.
};

constexpr float kNoDefault = std::numeric_limits<float>::quiet_NaN();

constexpr std::array kGateKinds{
    GateKind{"Sigmoid", plain_gate<Function::sigmoid>},
    GateKind{"Tanh", plain_gate<Function::tanh>},
    GateKind{"Relu", plain_gate<Function::clamp>, {0, Clamp{}.high}},
    GateKind{"Softplus", plain_gate<Function::softplus>},
    GateKind{"Softsign", softsign_gate},
    GateKind{"LeakyRelu", plain_gate<Function::leaky_relu>, {0.01F}, 1},
    GateKind{"Elu", plain_gate<Function::elu>, {1, 1}, 1},
    GateKind{"ThresholdedRelu", thresholded_gate, {1}, 1, false},
    GateKind{"HardSigmoid", plain_gate<Function::hard_sigmoid>, {0.2F, 0.5F}, 2},
    GateKind{"Affine", affine_gate, {1, 0}, 2, false},
    GateKind{"ScaledTanh", scaled_tanh_gate, {kNoDefault, kNoDefault}, 2},
};

std::size_t gate_kind(std::string_view name) {
  std::array<std::string_view, kGateKinds.size()> names;
  std::ranges::transform(kGateKinds, names.begin(), &GateKind::name);
  return within("activations", [&] { return choose(name, names); });
}

}  // namespace

GateActivation::GateActivation(std::string_view name, const std::vector<double>& stated)
    : kind_(gate_kind(name)), parameters_(kGateKinds[kind_].defaults) {
  if (stated.size() > kGateKinds[kind_].parameters) {
    throw Error("", fmt::format("{} does not take {} parameters", name, stated.size()));
  }
  std::ranges::transform(stated, parameters_.begin(),
                         [](double x) { return static_cast<float>(x); });
}

ValueId GateActivation::operator()(Context& call, ValueId x) const {
  const LastStep last = kGateKinds[kind_].build(call, x, parameters_[0], parameters_[1]);
  return call.emit(last.step, last.operands, call.type(x));
}

ValueId GateActivation::in_fp32(Context& call, ValueId x) const {
  const LastStep last = kGateKinds[kind_].build(call, x, parameters_[0], parameters_[1]);
  return call.emit_internal(last.step, last.operands);
}

std::vector<GateActivation> stated_activations(Context& call, bool is_plain_rnn) {
  const std::string stated = call.text("activations", "");
  std::vector<GateActivation> all;
  if (!stated.empty()) {
    for (const std::string_view name : split(stated, ',')) all.emplace_back(name);
  }
  for (const std::size_t which : {0, 1}) {
    const std::string key = which == 0 ? "activation_alpha" : "activation_beta";
    const auto list = call.attribute<std::vector<double>>(key).value_or(std::vector<double>{});
    const auto entry = [&](std::size_t position, float otherwise) {
      return position < list.size() ? static_cast<float>(list[position]) : otherwise;
    };
    bool differs = false;
    for (std::size_t i = 0, used = 0; i < all.size(); ++i) {
      const GateKind& kind = kGateKinds[all[i].kind_];
      if (which >= kind.parameters) continue;
      const float value = all[i].parameters_[which] = entry(used, kind.defaults[which]);
      if (std::isnan(value)) {
        throw Error("", fmt::format("{} needs an entry in '{}'", kind.name, key));
      }
      // onnxruntime's RNN has no defaults, and reads the lists by direction.
      const float fallback = kind.onnxruntime_has_defaults ? value : 0;
      differs = differs || value != (is_plain_rnn ? entry(i, 0) : entry(used, fallback));
      ++used;
    }
    if (!differs) continue;
    call.warn(
        fmt::format("'{}' is read in turn and with defaults, as ONNX defines; onnxruntime "
                    "reads it otherwise, and gives other values",
                    key));
  }
  return all;
}

}  // namespace stridesim::graph
