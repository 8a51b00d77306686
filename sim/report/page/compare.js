// The page of a comparison.

const REFERENCES = ["reference", "reference-skip"];
const CHECKS = { exact: "reference, exactly", rounding: "the evaluator, within rounding" };

const warningsOf = ({ variants }) => Object.values(variants).flatMap((run) => run.warnings ?? []);

function limitsNote(limits) {
  const settings = Object.entries(limits).map(([key, most]) => `${key}=${most}`);
  return settings.length > 0 ? ` The lowerings have ${settings.join(", ")}, and the baselines have no limits.` : "";
}

// The words come with the result, so that the page and the terminal say the same.
function verdictParagraphs(parent, text) {
  if (text.reason) add(parent, "p", text.reason);
  for (const mismatch of text.mismatches) add(parent, "p", mismatch, "failure");
  add(parent, "p", text.values);
  if (text.choice) add(parent, "p", text.choice);
  for (const refusal of text.refusals) add(parent, "p", refusal, "failure");
  const pair = add(parent, "div", "", "pair");
  for (const { title, parts } of text.costs) {
    const card = add(pair, "div", "", "cost");
    add(card, "h3", title);
    const list = add(card, "dl");
    for (const [layers, cost] of Object.entries(parts)) {
      add(list, "dt", layers);
      add(list, "dd", cost);
    }
  }
  if (text.silicon) add(parent, "p", text.silicon);
  add(parent, "p", text.noise, "note");
}

// A column of how one of the variants' figures stands to that of a reference.
function changeColumn(standings, title, figure, base, format = change) {
  const share = (name) => {
    const { value, baseline, significant } = standings[name][base][figure];
    if (name === base || baseline === 0) return undefined;
    return significant ? value / baseline - 1 : 0;
  };
  return column(`${title} vs ${base}`, share, (value) => (value ? format(value) : "no difference"));
}

function cycleColumns(standings, title, figure) {
  return [
    column(title, (name) => standings[name].reference[figure].value, grouped),
    ...REFERENCES.map((base) => changeColumn(standings, title, figure, base)),
  ];
}

function rewrittenAndOther(parent, { standings, rewritten_layers }) {
  if (rewritten_layers.length === 0) return;
  const node = section(parent, "Rewritten layers and the others", "A rewrite changes what stays " +
    "in SRAM, so the other layers can gain or lose cycles too.");
  table(node, [
    column("Variant", (name) => name),
    ...cycleColumns(standings, "Rewritten layers' cycles", "rewritten_cycles"),
    ...cycleColumns(standings, "Other layers' cycles", "other_cycles"),
  ], Object.keys(standings));
}

function variantsSideBySide(parent, { variants, stride_logic, limits, values, summary: { standings } }) {
  const node = section(parent, "Variants", "Both baselines run the network untransformed, on " +
    "an engine that takes any stride: reference also fetches the pixels that the stride skips, " +
    "and streams them if it has line buffers, while reference-skip does not. Each variant is " +
    "priced with the stride logic shown. Energy and area are estimates." + limitsNote(limits));
  const names = Object.keys(variants);
  const runs = Object.values(variants);
  stackedBars(node, "Cycles by cause", names, causeDatasets(runs));
  const reorders = values && names.slice(1).some((name) => values.checks[name] === "rounding");
  const ofRun = (title, read, format) => column(title, (name) => read(variants[name]), format);
  table(node, [
    column("Variant", (name) => name),
    column("Stride logic", (name) => stride_logic[name]),
    ...(reorders ? [column("Values held to", (name) => CHECKS[values.checks[name]])] : []),
    ...cycleColumns(standings, "Cycles", "cycles"),
    ofRun("Time, ms", milliseconds, rounded),
    ofRun("DRAM bytes", dramBytes, grouped),
    ofRun("Energy, mJ", energyMj, rounded),
    changeColumn(standings, "Energy", "energy_pj", "reference-skip"),
    ofRun("Area, mm²", (run) => run.estimated_area_mm2, (area) => area.toFixed(4)),
    changeColumn(standings, "Area", "area_mm2", "reference-skip",
      (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(3)}%`),
  ], names);
  table(node, [
    column("Variant", (name) => name),
    ...RATES.map(({ title, read, format }) => ofRun(title, read, format)),
  ], names);
}

// `references` has the two runs by name.
function layerDifferences(parent, run, references) {
  const against = REFERENCES.flatMap((base) => {
    const cycles = new Map(references[base].layers.map((layer) => [layer.name, layer.cycles]));
    const extra = ({ name, cycles: own }) => (cycles.has(name) ? own - cycles.get(name) : undefined);
    const share = (layer) => (cycles.get(layer.name) ? extra(layer) / cycles.get(layer.name) : undefined);
    return [
      column(`Cycles in ${base}`, ({ name }) => cycles.get(name), grouped),
      column(`Difference from ${base}`, extra, (count) => (count > 0 ? "+" : "") + grouped(count)),
      column(`As a share of ${base}`, share, (value) => (value ? change(value) : "0%")),
    ];
  });
  const size = (layer) => Math.abs(against.at(-2).read(layer) ?? 0);
  const node = section(parent, "Each layer against the baselines", "The largest differences from " +
    "reference-skip come first. Cycles can move between neighbours when their work overlaps, so one " +
    "layer's loss may be the next one's gain.");
  table(node, [
    column("Layer", (layer) => layer.name),
    column("Lowering", (layer) => layer.lowering),
    column("Cycles", (layer) => layer.cycles, grouped),
    ...against,
  ], [...run.layers].sort((a, b) => size(b) - size(a)), 10);
}

function comparisonDetails(parent, comparison) {
  const { variants, summary, best_lowering: best } = comparison;
  const names = Object.keys(variants);
  variantsSideBySide(parent, comparison);
  rewrittenAndOther(parent, summary);
  trafficAndEnergy(parent, "Traffic and energy", Object.entries(variants));

  const controls = add(section(parent, "One variant in detail"), "div", "", "controls");
  const shown = menu(controls, "Variant", names, names.indexOf(best));
  shown.addEventListener("input", forgetZoom);
  redrawn(parent, controls, (part) => runDetails(part, variants[shown.value], variants));
}

function comparisonPage(parent, comparison) {
  heading(parent, runSubject(comparison.variants.reference), comparison.summary.text.headline);
  if (comparison.outputs_match === false) parent.querySelector("h1").className = "failure";
  warnings(parent, warningsOf(comparison));
  verdictParagraphs(parent, comparison.summary.text);
  comparisonDetails(parent, comparison);
}

function ratioTable(node, names, ratios, noise) {
  const format = (share) => (Math.abs(share) < noise ? "no difference" : change(share));
  table(node, [
    column("Workload", (index) => names[index] ?? "Geometric mean"),
    ...Object.entries(ratios).map(([lowering, { mean, by_workload }]) =>
      column(lowering, (index) => (by_workload[index] ?? mean) - 1, format)),
  ], [...names.keys(), names.length]);
}

// Several workloads under one verdict.
function setPage(parent, set) {
  const { comparisons, verdict, remarks, outputs_match } = set;
  const names = comparisons.map(({ variants }) => variants.reference.workload);
  heading(parent, `a comparison of ${counted(names.length, "workload")}`, verdict);
  if (outputs_match === false) parent.querySelector("h1").className = "failure";
  warnings(parent, comparisons.flatMap((comparison, index) =>
    warningsOf(comparison).map((text) => `${names[index]}: ${text}`)));
  for (const remark of remarks) add(parent, "p", remark);
  ratioTable(section(parent, "Workloads", "Each lowering's cycles against the faster of the two " +
    "baselines, which run the original on engines that take any stride." + limitsNote(set.limits)),
  names, set.cycle_ratios, set.noise_share);
  ratioTable(section(parent, "Energy", "Each lowering's energy against the same baseline."),
    names, set.energy_ratios, set.energy_noise_share);
  table(section(parent, "Area", "For each variant, the design that serves all the workloads."), [
    column("Variant", ([name]) => name),
    column("Area, mm²", ([, mm2]) => mm2, (mm2) => mm2.toFixed(4)),
  ], Object.entries(set.area_mm2));

  const controls = add(section(parent, "One workload in detail"), "div", "", "controls");
  const shown = menu(controls, "Workload", names);
  shown.addEventListener("input", forgetZoom);
  redrawn(parent, controls, (part) => {
    const comparison = comparisons[shown.selectedIndex];
    add(part, "p", runSubject(comparison.variants.reference), "note");
    add(part, "p", comparison.summary.text.headline, "verdict");
    // The remarks above have said what is needed in silicon.
    verdictParagraphs(part, { ...comparison.summary.text, silicon: "" });
    comparisonDetails(part, comparison);
  });
}
