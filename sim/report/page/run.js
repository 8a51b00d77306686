// The page of a run.

// Each has its words, and the causes of cycles that count for it.
const BOTTLENECKS = {
  array: ["the array of multipliers", "compute", "array_underuse"],
  memory: ["the off-chip memory (DRAM)", "input_wait", "weight_wait", "store_wait"],
  sram: ["access to the on-chip memory", "sram_conflict"],
  output_stage: ["the stage that finishes sums", "output_stage"],
  vector: ["the unit for pooling and the like", "vector"],
  slice: ["the dropping of unused pixels", "slice"],
  pad: ["the adding of borders", "pad"],
  decoder: ["the unpacking of weights", "decoder"],
  copy: ["the copying on the chip", "copy"],
  other_cores: ["the wait for other cores", "other_cores"],
};

const milliseconds = (run) => run.cycles / run.hardware.clock.mhz / 1000;

function chipWords({ objective, hardware: { conv, sram, clock, system } }) {
  return `${system.cores > 1 ? `${system.cores} cores, each with ` : ""}` +
    `${conv.rows}×${conv.cols} multipliers${conv.input === "lines" ? ", line buffers" : ""} and ` +
    `${exactBytes(sram.bytes)} of on-chip memory (SRAM)` +
    (system.cache_bytes > 0 ? ` · ${exactBytes(system.cache_bytes)} of cache` : "") +
    ` · ${grouped(clock.mhz)} MHz${objective === "energy" ? " · compiled for energy" : ""}`;
}

const runSubject = (run) => `${run.workload}${run.precision && ` with ${run.precision} numbers`} · ${chipWords(run)}`;
const causesTitle = ({ cores }) => `Cycles by cause${cores.length > 1 ? ", on core 0" : ""}`;

function coreTable(parent, run) {
  if (run.cores.length < 2) return;
  table(section(parent, "Cores", "Core 0 has a part in every layer, and the causes of cycles are its own. A core " +
    "is idle while it has nothing under way, because it waits for another or has no part in the layer."), [
    column("Core", (core) => core.number, String),
    column("Array busy", (core) => core.compute_cycles / (run.cycles || 1), percent),
    column("Idle", (core) => core.waiting_cycles / (run.cycles || 1), percent),
    column("Read and written", (core) => core.interconnect_bytes, bytes),
  ], run.cores.map((core, number) => ({ ...core, number })));
}

function runDetails(parent, run, references) {
  if (run.layers.length > 0) {
    if (references) layerDifferences(parent, run, references);
    layerCycles(parent, run);
    coreTable(parent, run);
    timeline(parent, run);
    roofline(parent, run);
    const busiest = [...run.layers].sort((a, b) => dramBytes(b) - dramBytes(a)).slice(0, 10);
    trafficAndEnergy(parent, "Traffic and energy of the layers that move the most",
      busiest.map((layer) => [shortName(run, layer), layer]));
    rewrites(parent, run, references?.reference);
    layerTable(parent, run);
    transfers(parent, run);
  }
  hardwareKeys(parent, run.hardware);
  command(parent, run.command);
}

// The memory and the decoder can be the bottleneck by being busy, even while nothing waits for them.
function shareOfTime(run, part) {
  const { decoder_bytes_per_cycle, dequantizer_lanes } = run.hardware.weights;
  const busy = {
    memory: dramBytes(run) / run.peak_dram_bytes_per_cycle,
    decoder: (run.decoded_bytes / decoder_bytes_per_cycle + run.dequantized_weights / (dequantizer_lanes || 1)) /
      run.cores.length,
  }[part] || 0;
  const waits = sum(BOTTLENECKS[part].slice(1).map((cause) => run.cycle_causes[cause]));
  return Math.min(Math.max(busy, waits) / run.cycles, 1);
}

// Parts work at the same time, so more than one may take most of it.
function bottleneckSentence(run) {
  const others = Object.keys(BOTTLENECKS).filter((part) => part !== run.bottleneck && shareOfTime(run, part) > 0.5);
  const phrase = (part) => `${BOTTLENECKS[part][0]}, which takes ${percent(shareOfTime(run, part))}`;
  return ` To go faster, start with ${phrase(run.bottleneck)} of that time` +
    `${others.map((part) => `, and ${phrase(part)} alongside it`).join("")}.`;
}

function runRemarks(run) {
  const rewritten = run.layers.filter(({ lowering }) => lowering).length;
  const limits = Object.fromEntries(["max_stride", "max_kernel", "max_dilation"]
    .map((key) => [`conv.${key}`, run.hardware.conv[key]]).filter(([, most]) => Number.isInteger(most)));
  const idle = sum(run.cores.map((core) => core.waiting_cycles)) / run.cores.length / run.cycles;
  return [
    `That is ${counted(run.cycles, "cycle")} (ticks of the clock), in which the multipliers do ` +
      `${percent(run.utilization)} of the work that they could. On this chip, no compiler could save more than ` +
      `${percent(Math.max(1 - run.lower_bound_cycles / run.cycles, 0))} of them (the lower bound).` +
      (run.cores.length > 1 ? ` On average, a core is idle for ${percent(idle)} of the time.` : ""),
    rewritten > 0 && `${counted(rewritten, "layer")} ${rewriteCause(limits, rewritten)}. ` +
      `The lowering (way to rewrite such layers) is ${loweringPhrase(run.lowering)}.`,
  ].filter(Boolean);
}

function runPage(parent, run) {
  heading(parent, runSubject(run), `How fast does this chip run ${run.workload}, and what holds it back?`,
    `${run.workload} takes ${rounded(milliseconds(run))} ms.${run.cycles > 0 ? bottleneckSentence(run) : ""}`);
  warnings(parent, run.warnings);
  if (run.cycles > 0) for (const remark of runRemarks(run)) add(parent, "p", remark);
  tiles(parent, {
    "Cycles": grouped(run.cycles),
    "Lower bound": grouped(run.lower_bound_cycles),
    "DRAM traffic": bytes(dramBytes(run)),
    "Peak SRAM": `${grouped(run.peak_sram_bytes / 1024)} KiB`,
    "Estimated energy": `${rounded(energyMj(run))} mJ`,
    "Estimated area": `${rounded(run.estimated_area_mm2)} mm²`,
  });
  tiles(parent, Object.fromEntries(RATES.map(({ title, read, format }) => [title, format(read(run))])));
  add(parent, "p", RATES_NOTE, "note");
  stackedBars(parent, causesTitle(run), [""], causeDatasets([run], CAUSES));
  runDetails(parent, run);
}
