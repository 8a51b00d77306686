#include "runner/simulate.hpp"

#include <cstdlib>

#include "isa/yardsticks.hpp"
#include "models/memory/image.hpp"
#include "models/memory/memory.hpp"
#include "models/npu.hpp"
#include "runner/accounting.hpp"
#include "runner/host.hpp"
#include "runner/processes.hpp"
#include "runner/replay.hpp"
#include "runner/result_json.hpp"

// SystemC's library refers to this entry point. A program that starts through it brings its own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace stridesim::runner {
namespace {

/// One NPU, its memory and its host.
struct Platform : sc_core::sc_module {
  Platform(const sc_core::sc_module_name& name, const isa::Program& program,
           const isa::Hardware& hardware, Mode mode)
      : sc_module(name),
        memory("memory", hardware, program.memory_bytes, mode),
        npu("npu", hardware, mode),
        host("host", npu.install(program)) {
    npu.memory.bind(memory.socket);
    host.socket.bind(npu.registers);
    npu.interrupt.bind(interrupt);
    host.interrupt.bind(interrupt);
  }

  models::Memory memory;
  models::Npu npu;
  Host host;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

/// A queue starts its instructions in program order.
Activity activity_of(const isa::Program& program, const models::Timeline& timeline) {
  Activity activity;
  for (std::size_t i = 0; i < timeline.size(); ++i) {
    const isa::Instruction& instruction = program.instructions[i];
    activity[isa::queue_of(instruction.operation)].push_back(
        {timeline[i].start, timeline[i].end, instruction.layer});
  }
  return activity;
}

}  // namespace

Result simulate_here(const isa::Program& program, const isa::Hardware& hardware,
                     const RunOptions& options) {
  ensure(sc_core::sc_get_status() == sc_core::SC_ELABORATION, "a process can simulate only once");
  Platform platform("platform", program, hardware,
                    options.inputs ? Mode::values : Mode::timing_only);
  platform.npu.on_progress(options.progress);
  if (options.inputs) models::write_image(program, *options.inputs, platform.memory.bytes());
  TraceRecorder recorder(hardware.line_bytes());
  if (options.on_memory_trace) {
    platform.memory.on_access([&](const models::MemoryAccess& access) {
      recorder.add(access.writes, access.address, access.bytes);
    });
  }

  sc_core::sc_start();
  const models::RunReport& report = platform.npu.report();
  if (report.fault) throw Error("", *report.fault);
  ensure(platform.host.status() == Status::done, "the NPU never raised its interrupt");

  Result result{program.workload, program.lowering, program.precision, hardware};
  result.layers = account(program, hardware, report.timeline);
  result.total = total_of(result.layers);
  result.lower_bound_cycles = isa::lower_bound_cycles(program, hardware);
  if (options.inputs) result.outputs = models::read_outputs(program, platform.memory.bytes());
  if (options.with_activity) {
    result.activity = coarsened(activity_of(program, report.timeline), result.total.cycles);
  }
  if (options.on_instructions)
    options.on_instructions(result, activity_of(program, report.timeline));
  if (options.on_memory_trace) options.on_memory_trace(recorder.text());
  return result;
}

Result simulate(const isa::Program& program, const isa::Hardware& hardware,
                const RunOptions& options) {
  Result result;
  run_in_processes(
      1, [&](int64_t /*job*/) { return serialise(simulate_here(program, hardware, options)); },
      [&](int64_t /*job*/, const Outcome& outcome) { result = deserialise(outcome.value()); });
  return result;
}

}  // namespace stridesim::runner
