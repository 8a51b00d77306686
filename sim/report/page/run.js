// The page of a run.

const BOTTLENECKS = {
  array: "array", memory: "memory", sram: "SRAM", output_stage: "output stage",
  vector: "vector unit", slice: "slicing", pad: "padding",
  decoder: "weight decoder", copy: "copying within SRAM", other_cores: "wait for other cores",
};

const milliseconds = (run) => run.cycles / run.hardware.clock.mhz / 1000;

function runSubject({ workload, precision, objective, hardware: { conv, sram, clock, system } }) {
  return `${workload} in ${precision} · ${system.cores > 1 ? `${system.cores} cores, each a ` : ""}` +
    `${conv.rows}×${conv.cols} array` +
    `${conv.input === "lines" ? " with line buffers" : ""}, ` +
    `${grouped(sram.bytes / 1024)} KiB of SRAM, ${grouped(clock.mhz)} MHz` +
    (objective === "energy" ? " · compiled for energy" : "");
}

function coreTable(parent, run) {
  if (run.cores.length < 2) return;
  table(section(parent, "Cores", "A core waits for the others while it has no instruction under " +
    "way. The interconnect carries what the cores read and write."), [
    column("Core", (core) => core.number, String),
    column("Engine busy", (core) => core.compute_cycles / (run.cycles || 1), percent),
    column("Waiting for others", (core) => core.waiting_cycles / (run.cycles || 1), percent),
    column("Interconnect bytes", (core) => core.interconnect_bytes, grouped),
  ], run.cores.map((core, number) => ({ ...core, number })));
}

function runDetails(parent, run, references) {
  if (run.layers.length > 0) {
    if (references) layerDifferences(parent, run, references);
    layerCycles(parent, run);
    coreTable(parent, run);
    timeline(parent, withTracksOfCores(run));
    roofline(parent, run);
    const busiest = [...run.layers].sort((a, b) => dramBytes(b) - dramBytes(a)).slice(0, 10);
    trafficAndEnergy(parent, "Traffic and energy of the layers that move the most",
      busiest.map((layer) => [layer.name, layer]));
    rewrites(parent, run, references?.reference);
    layerTable(parent, run);
    transfers(parent, run);
  }
  hardwareKeys(parent, run.hardware);
  command(parent, run.command);
}

function runPage(parent, run) {
  const limit = run.cycles > 0 ? `; its bottleneck is the ${BOTTLENECKS[run.bottleneck]}` : "";
  heading(parent, `${runSubject(run)} · lowering: ${run.lowering}`,
    `${run.workload} takes ${counted(run.cycles, "cycle")} (${rounded(milliseconds(run))} ms) ` +
    `and uses ${percent(run.utilization)} of the array${limit}.`);
  warnings(parent, run.warnings);
  tiles(parent, {
    "Cycles": grouped(run.cycles),
    "Lower bound": grouped(run.lower_bound_cycles),
    "DRAM traffic": `${rounded(dramBytes(run) / 1e6)} MB`,
    "Peak SRAM": `${grouped(run.peak_sram_bytes / 1024)} KiB`,
    "Estimated energy": `${rounded(energyMj(run))} mJ`,
    "Estimated area": `${rounded(run.estimated_area_mm2)} mm²`,
  });
  tiles(parent, Object.fromEntries(RATES.map(({ title, read, format }) => [title, format(read(run))])));
  stackedBars(parent, "Cycles by cause", [""], causeDatasets([run]));
  runDetails(parent, run);
}
