// Each stage of a ResNet-50 run on the default hardware, in the order of the data's flow.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>

#include "compiler/emit/emit.hpp"
#include "compiler/emit/synchronise.hpp"
#include "formats/hardware_file.hpp"
#include "formats/workload.hpp"
#include "isa/verifier/verifier.hpp"
#include "models/memory/timing.hpp"
#include "report/csv.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"
#include "studies/run.hpp"
#include "tests/benchmarks/resnet50_onnx.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim {
namespace {

/// What each stage takes from the one before.
struct Inputs {
  isa::Hardware hardware = formats::load_hardware("default");
  graph::Graph source = formats::load_workload("resnet50");
  studies::Built compiled = studies::build(source, {hardware});
  compiler::Outline outline = compiler::outline_of(compiled.lowered, hardware);
  isa::Program program = compiled.program;
  runner::Result result = runner::simulate(program, hardware, {});
};

const Inputs& resnet50() {
  static const Inputs inputs;
  return inputs;
}

/// Children count too, since a simulation runs in one.
double cpu_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
  }
  return seconds;
}

template <class Stage>
void measure(benchmark::State& state, Stage stage) {
  const Inputs& inputs = resnet50();
  while (state.KeepRunning()) {
    const double start = cpu_seconds();
    stage(inputs);
    state.SetIterationTime(cpu_seconds() - start);
  }
}

void import_yaml(benchmark::State& state) {
  measure(state, [](const Inputs&) { formats::load_workload("resnet50"); });
}

void import_onnx(benchmark::State& state) {
  static const test::Scratch scratch;
  static const std::string path = scratch.write("resnet50.onnx", test::resnet50_onnx());
  measure(state, [](const Inputs&) { formats::load_workload(path); });
}

void lower(benchmark::State& state) {
  measure(state, [](const Inputs& in) {
    compiler::lower(in.source, in.hardware, Lowering::fused, Precision::standard);
  });
}

void decide(benchmark::State& state) {
  measure(state, [](const Inputs& in) {
    compiler::candidates_for_lowered(in.compiled.lowered, {in.hardware});
  });
}

void emit(benchmark::State& state) {
  measure(state, [](const Inputs& in) {
    compiler::emit(in.compiled.lowered, in.outline, in.compiled.decision.schedule, in.hardware);
  });
}

void waits(benchmark::State& state) {
  std::vector<isa::Instruction> instructions = resnet50().program.instructions;
  measure(state, [&](const Inputs&) { compiler::derive_waits(instructions); });
}

void verifier(benchmark::State& state) {
  measure(state, [](const Inputs& in) { isa::verify(in.program, in.hardware); });
}

void weight_packing(benchmark::State& state) {
  std::vector<std::byte> memory(resnet50().program.memory_bytes);
  const auto pack = [&](const Inputs& in) {
    for (const isa::Segment& segment : in.program.segments) {
      segment.fill(std::span(memory).subspan(segment.address, segment.bytes));
    }
  };
  pack(resnet50());  // The first time also makes the weights.
  measure(state, pack);
}

void simulation(benchmark::State& state) {
  measure(state, [](const Inputs& in) { runner::simulate(in.program, in.hardware, {}); });
}

// As many bytes as the run moves, in the DMA's bursts: a stream of reads beside one of writes.
void dram_model(benchmark::State& state) {
  measure(state, [](const Inputs& in) {
    const auto memory = models::make_memory_timing(in.hardware);
    const int64_t burst = in.hardware.dma_burst_bytes;
    const int64_t read_bytes = in.result.total.dram_read_bytes;
    std::vector<int64_t> answers(in.hardware.dma_requests_in_flight);
    int64_t cycle = 0;
    std::size_t sent = 0;
    const auto send = [&](bool writes, int64_t address) {
      int64_t& oldest = answers[sent++ % answers.size()];
      cycle = std::max(cycle + 1, oldest);
      oldest = memory->answer({writes, address, burst}, cycle);
    };
    for (int64_t read = 0, written = 0; read < read_bytes; read += burst) {
      send(/*writes=*/false, read);
      if (written * read_bytes >= read * in.result.total.dram_write_bytes) continue;
      send(/*writes=*/true, round_up(read_bytes, burst) + written);
      written += burst;
    }
  });
}

void reports(benchmark::State& state) {
  measure(state, [](const Inputs& in) {
    report::terminal_text(in.result, report::Length::details);
    report::layers_csv(in.result);
    report::html_page(report::json_text(in.result));
  });
}

#define STAGE(name) \
  BENCHMARK(name)->Name("stage/" #name)->UseManualTime()->Unit(benchmark::kMillisecond)
STAGE(import_yaml);
STAGE(import_onnx);
STAGE(lower);
STAGE(decide);
STAGE(emit);
STAGE(waits);
STAGE(verifier);
STAGE(weight_packing);
STAGE(simulation);
STAGE(dram_model);
STAGE(reports);

}  // namespace
}  // namespace stridesim
