// A run, layer by layer.

const dramBytes = (counters) => counters.dram_read_bytes + counters.dram_write_bytes;
const energyMj = (counters) => counters.estimated_energy_pj.total / 1e9;

// The number, which is that of the table of layers, keeps names that end alike apart.
function shortName(run, layer) {
  return layer.name.length > 20 ? `#${run.layers.indexOf(layer) + 1} …${layer.name.slice(-13)}` : layer.name;
}

function layerCycles(parent, run) {
  const node = section(parent, "Cycles by layer", "Each cycle counts for one layer and one cause.");
  const controls = add(node, "div", "", "controls");
  const views = {
    "All, in order": run.layers,
    "The 30 slowest": [...run.layers].sort((a, b) => b.cycles - a.cycles).slice(0, 30),
    "Rewritten": run.layers.filter((layer) => layer.lowering),
  };
  const names = Object.keys(views).filter((name) => views[name].length > 0);
  const view = menu(controls, "Layers", names, run.layers.length > 200 ? 1 : 0);
  redrawn(node, controls, (part) => {
    const layers = views[view.value];
    const ticks = { callback: (index) => shortName(run, layers[index]), font: { size: 10 } };
    chart(part, "Cycles by layer", 360, {
      type: "bar",
      data: { labels: layers.map(({ name }) => name), datasets: causeDatasets(layers) },
      options: {
        interaction: { mode: "index", intersect: false },
        datasets: { bar: { categoryPercentage: 1, maxBarThickness: 80 } },
        scales: {
          x: { stacked: true, grid: { display: false }, ticks },
          y: axis("Cycles", { stacked: true }),
        },
      },
    });
  });
}

// A layer's work may start during the layer before, so it can take longer than the layer's cycles.
function rooflinePoint(layer, bandwidth, cores) {
  const cycles = Math.max(layer.cycles, layer.compute_cycles / cores, dramBytes(layer) / bandwidth);
  return { x: layer.useful_macs / dramBytes(layer), y: layer.useful_macs / cycles, label: layer.name };
}

function roofline(parent, run) {
  const layers = run.layers.filter((layer) => layer.useful_macs > 0 && dramBytes(layer) > 0);
  if (layers.length === 0) return;
  const bandwidth = run.peak_dram_bytes_per_cycle;
  const point = (layer) => rooflinePoint(layer, bandwidth, run.cores.length);
  const datasets = distinct(layers.map((layer) => layer.bottleneck)).sort().map((limit, index) => ({
    label: `limited by ${spaced(limit)}`,
    data: layers.filter((layer) => layer.bottleneck === limit).map(point),
    backgroundColor: `${colour(index)}b0`,
    pointRadius: layers.length > 200 ? 2.5 : 4.5,
  }));
  const peaks = distinct(layers.map((layer) => Number(layer.peak_macs_per_cycle.toPrecision(12))))
    .sort(ascending).reverse();
  const intensities = [...peaks.map((peak) => peak / bandwidth), ...layers.map((layer) => point(layer).x)]
    .sort(ascending);
  const [min, max] = [intensities[0] / 2, intensities.at(-1) * 2];
  const roofs = peaks.map((peak, index) => ({
    label: `roof: ${rounded(bandwidth)} bytes and ${figure(peak)} MACs a cycle`,
    data: [min, peak / bandwidth, max].map((x) => ({ x, y: Math.min(peak, x * bandwidth), label: "roof" })),
    showLine: true, pointStyle: "line", pointRadius: 0, borderWidth: 1.5, borderDash: index === 0 ? [] : [6, 4],
    borderColor: "#1d2733",
  }));
  const node = section(parent, "Roofline", "Each dot is a layer that multiplies and uses the off-chip memory " +
    "(DRAM). The roof is the most multiplications (MACs) that the memory and the array allow for its type. " +
    "A layer's time includes any of its work that ran during the layer before.");
  scatter(node, "Roofline", [...datasets, ...roofs], logAxis("MACs per DRAM byte", { min, max }),
    logAxis("MACs per cycle", { max: 1.5 * peaks[0] }));
}

// A bar for each [label, counters].
function trafficAndEnergy(parent, title, entries) {
  const node = section(parent, title, "Useful traffic moves each tensor once. Surplus is reloads and " +
    "unused pixels. Line waste moves only because it shares a block of memory with those. " +
    "Energy is an unvalidated estimate.");
  const pair = add(node, "div", "", "pair");
  const bars = (unit, parts, read) =>
    stackedBars(add(pair, "div"), unit, entries.map(([label]) => label),
      parts.map((part, index) => ({
        label: part === "lines" ? "line buffers" : spaced(part),
        data: entries.map(([, counters]) => read(counters, part)),
        backgroundColor: colour(index),
      })));
  const isUsed = (part) => entries.some(([, counters]) => counters.estimated_energy_pj[part] > 0);
  bars(isUsed("cache") ? "Traffic to the cache, MB" : "DRAM traffic, MB", ["useful", "surplus", "line_waste"],
    (counters, part) => counters[`dram_${part}_bytes`] / 1e6);
  bars("Estimated energy, mJ",
    ["array", "accumulators", "sram", "vector", "dram", "slice", "pad", "addresses", "lines", "decoder", "clock",
      "leakage", ...["interconnect", "cache"].filter(isUsed)],
    (counters, part) => counters.estimated_energy_pj[part] / 1e9);
}

function rewrites(parent, run, reference) {
  const layers = run.layers.filter((layer) => layer.rewrite);
  if (layers.length === 0) return;
  const conv = (kernel, stride) => `Conv ${shape(kernel)}, stride ${shape(stride)}`;
  const before = ({ rewrite }) =>
    `${shape(rewrite.input)} → ${conv(rewrite.kernel_before, rewrite.stride_before)}`;
  const { max_stride, max_kernel, max_dilation } = run.hardware.conv;
  const hasLimits = [max_stride, max_kernel, max_dilation].some(Number.isInteger);
  // Under limits, a lowering's own rewrite may have nothing to do, and others follow it.
  const after = ({ lowering, rewrite }) => {
    const { input, padded, sliced, kernel_before, stride_before, kernel_after, stride_after } = rewrite;
    const skips = stride_before.some((stride, axis) => stride > kernel_before[axis]);
    const slices = skips && ["slice", "fused"].includes(lowering);
    const inParts = kernel_after.some((taps, axis) => taps < kernel_before[axis]);
    return [
      shape(padded) !== shape(input) && `Pad to ${shape(padded)}`,
      shape(sliced) !== shape(padded) &&
        `${slices ? "StrideSlice to" : hasLimits ? "A Conv reads" : "Only the pixels read,"} ${shape(sliced)}`,
      (inParts ? "A sum of parts, each at most " : "") + conv(kernel_after, stride_after),
      lowering === "subsample" && (skips || stride_before.some((stride) => stride > max_stride)) && "subsample",
    ].filter(Boolean).join(" → ");
  };
  const original = new Map(reference?.layers.map(({ name, cycles }) => [name, cycles]));
  const node = section(parent, "Rewritten layers", "Each convolution (Conv) that was rewritten, and what ran. " +
    "Pad adds a border, and StrideSlice keeps the pixels that are used.");
  if (!reference) variantTerms(node, distinct(layers.map(({ lowering }) => lowering)));
  table(node, [
    column("Layer", (layer) => layer.name),
    column("Lowering", (layer) => layer.lowering),
    column("Before", before),
    column("After", after),
    ...(reference ? [column("Reference cycles", ({ name }) => original.get(name), grouped)] : []),
    column("Cycles", (layer) => layer.cycles, grouped),
  ], layers);
}

function transfers(parent, run) {
  const counter = (title, name, format = grouped) => column(title, (layer) => layer[name], format);
  // A unit that is absent or never used has no columns.
  const units = ["Slice", "Pad"].filter((unit) => run[`${unit.toLowerCase()}_busy_cycles`] > 0);
  table(section(parent, "Transfers", "A run is a contiguous stretch of bytes, and the useful part of what is " +
    "fetched reaches the SRAM. A unit's cycles are stalled while it waits for the memory or the SRAM."), [
    column("Layer", (layer) => layer.name),
    counter("Runs", "runs"),
    counter("Useful", "useful_read_bytes", bytes),
    counter("Fetched", "fetched_bytes", bytes),
    ...units.flatMap((unit) => ["busy", "stalled"].map((state) =>
      counter(`${unit} unit ${state}`, `${unit.toLowerCase()}_${state}_cycles`))),
  ], run.layers);
}

const BOUNDS = { none: "", array: "multiplications", vector: "vector work", memory: "memory traffic" };

function timesBound(layer) {
  return layer.lower_bound_cycles > 0 ? layer.cycles / layer.lower_bound_cycles : 0;
}

function layerTable(parent, run) {
  const node = section(parent, "Layers", "A layer's lower bound is the least time that its " +
    "work needs on this hardware. It can be counted fewer cycles if it overlaps other layers.");
  const controls = add(node, "div", "", "controls");
  const filter = field(controls, "Filter by name, operator or bottleneck", "search");
  const layers = run.layers.map((layer, index) => ({ ...layer, number: index + 1 }));
  const matches = ({ name, op, bottleneck }) =>
    `${name} ${op} ${spaced(bottleneck)}`.toLowerCase().includes(filter.value.trim().toLowerCase());
  const columns = [
    column("#", (layer) => layer.number, String),
    column("Layer", (layer) => layer.name),
    column("Operator", (layer) => layer.op),
    column("Bottleneck", (layer) => spaced(layer.bottleneck)),
    column("Cycles", (layer) => layer.cycles, grouped),
    column("Share of all cycles", (layer) => layer.cycles / (run.cycles || 1), percent),
    column("Lower bound", (layer) => layer.lower_bound_cycles, grouped),
    column("Times the bound", timesBound, (times) => (times > 0 ? rounded(times) : "")),
    column("Bound set by", (layer) => BOUNDS[layer.lower_bound_by]),
    column("Roofline", (layer) => layer.roofline_cycles, grouped),
    column("Array use", (layer) => layer.utilization, percent),
    column("DRAM traffic", dramBytes, bytes),
    column("Energy, µJ", (layer) => 1000 * energyMj(layer), rounded),
  ];
  redrawn(node, controls, (part) => table(part, columns, layers.filter(matches)));
}
