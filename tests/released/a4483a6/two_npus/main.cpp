// A host runs one network, on different inputs, on two NPUs that share a memory.
// Usage: two_npus [WORKLOAD]    It fails unless the values are right and the NPUs slow each other.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <stridesim/memory.hpp>
#include <stridesim/npu.hpp>
#include <stridesim/stridesim.hpp>

#include "host.hpp"

namespace {

using stridesim::Tensor;

constexpr std::size_t kNpus = 2;
constexpr std::int64_t kPageBytes = 4096;

/// What fp16 explains, as a share of the largest output.
constexpr double kRoundingError = 0.01;

/// Each NPU has a stretch of the memory to itself, but they share its banks and its bus.
struct Platform : sc_core::sc_module {
  Platform(const sc_core::sc_module_name& name, const stridesim::Program& program)
      : sc_module(name),
        stretch_bytes((program.memory_bytes() / kPageBytes + 1) * kPageBytes),
        memory("memory", program.hardware(), static_cast<std::int64_t>(kNpus) * stretch_bytes) {
    npus.init(kNpus, [&](const char* npu_name, std::size_t /*index*/) {
      return new stridesim::Npu(npu_name, program.hardware());
    });
    for (std::size_t i = 0; i < kNpus; ++i) {
      npus[i].memory.bind(memory.socket);
      npus[i].interrupt.bind(interrupts[i]);
      host.sockets[i].bind(npus[i].registers);
      host.interrupts[i].bind(interrupts[i]);
      host.jobs[i] = {.program = npus[i].install(program), .memory_base = i * stretch_bytes};
    }
  }

  std::span<std::byte> stretch(std::size_t npu) const {
    return memory.bytes().subspan(host.jobs[npu].memory_base, stretch_bytes);
  }

  std::int64_t stretch_bytes;
  stridesim::Memory memory;
  sc_core::sc_vector<stridesim::Npu> npus{"npus"};
  sc_core::sc_vector<sc_core::sc_signal<bool>> interrupts{"interrupts", kNpus};
  Host host{"host", kNpus};
};

/// Whether each element is within `tolerance` times its tensor's largest expected magnitude.
bool agree(const std::vector<Tensor>& outputs, const std::vector<Tensor>& expected,
           double tolerance) {
  return std::ranges::equal(outputs, expected, [&](const Tensor& output, const Tensor& wanted) {
    double largest = 0;
    for (const double value : wanted.reals()) largest = std::max(largest, std::abs(value));
    return std::ranges::equal(output.reals(), wanted.reals(), [&](double a, double b) {
      return std::abs(a - b) <= tolerance * largest;
    });
  });
}

bool run(const std::string& workload) {
  const stridesim::Network network = stridesim::load(workload);
  const stridesim::Program program = stridesim::compile(
      stridesim::lower(network, stridesim::Hardware("default"), stridesim::Lowering::slice));

  // Each input on an NPU that has the memory to itself. This comes before any SystemC object.
  std::vector<std::vector<Tensor>> inputs;
  std::vector<stridesim::Result> alone;
  for (std::size_t i = 0; i < kNpus; ++i) {
    inputs.push_back(network.random_inputs(/*seed=*/i + 1));
    alone.push_back(stridesim::simulate(program, inputs[i]));
  }

  Platform platform("platform", program);
  for (std::size_t i = 0; i < kNpus; ++i) program.write_image(inputs[i], platform.stretch(i));
  sc_core::sc_start();

  bool as_expected = true;
  for (std::size_t i = 0; i < kNpus; ++i) {
    const Job& job = platform.host.jobs[i];
    if (job.status != stridesim::Status::done) {
      throw stridesim::Error(platform.npus[i].name(),
                             platform.npus[i].fault().value_or("it hangs"));
    }
    const std::vector<Tensor> outputs = program.read_outputs(platform.stretch(i));
    const bool right = agree(outputs, alone[i].outputs, 0) &&
                       agree(outputs, network.evaluate(inputs[i]), kRoundingError);
    const double slowdown = static_cast<double>(job.cycles) / static_cast<double>(alone[i].cycles);
    std::cout << "NPU " << i << ": " << job.cycles << " cycles, " << std::fixed
              << std::setprecision(2) << slowdown << " times the " << alone[i].cycles
              << " that it takes alone; the outputs are " << (right ? "right" : "WRONG") << '\n';
    as_expected = as_expected && right && slowdown > 1;
  }
  return as_expected;
}

}  // namespace

int sc_main(int argc, char** argv) {
  try {
    return run(argc > 1 ? argv[1] : "resnet18") ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const stridesim::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
