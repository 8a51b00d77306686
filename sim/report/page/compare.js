// The page of a comparison.

const REFERENCES = ["reference", "reference-skip"];
const CHECKS = { exact: "reference, exactly", rounding: "a direct computation, within rounding" };

function limitsNote(limits) {
  const settings = limitSettings(limits);
  return settings.length > 0 ? ` The lowerings have ${settings.join(", ")}, and the baselines have no limits.` : "";
}

// A column of how one of the variants' figures stands to that of a reference.
function changeColumn(standings, title, figure, base, format = change) {
  const share = (name) => {
    const { value, baseline, significant } = standings[name][base][figure];
    if (name === base || baseline === 0) return undefined;
    return significant ? value / baseline - 1 : 0;
  };
  return column(`${title} vs ${base}`, share, (value) => (value ? format(value) : "same"));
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

// Words for the stride logic of a variant.
const LOGIC = { dense: "any stride", skip: "any stride, skipping" };

// `explains` is false where the page has explained the variants already.
function variantsSideBySide(parent, comparison, explains) {
  const { variants, stride_logic, limits, values, best_lowering, summary: { standings, text } } = comparison;
  const node = section(parent, "Variants", "A variant is a lowering, or one of the two references (the baselines). " +
    "A cycle is a tick of the clock." + limitsNote(limits));
  const names = Object.keys(variants);
  if (explains) variantTerms(node, names);
  stackedBars(node, causesTitle(variants.reference), names, causeDatasets(Object.values(variants), CAUSES));
  for (const refusal of text.refusals) add(node, "p", refusal, "failure");
  if (text.reason) add(node, "p", `${best_lowering}: ${text.reason}`);
  const reorders = values && names.slice(1).some((name) => values.checks[name] === "rounding");
  const ofRun = (title, read, format) => column(title, (name) => read(variants[name]), format);
  table(node, [
    column("Variant", (name) => name),
    column("Stride logic", (name) => stride_logic[name].replace(/dense|skip/, (kind) => LOGIC[kind])),
    ...(reorders ? [column("Values held to", (name) => CHECKS[values.checks[name]])] : []),
    ...cycleColumns(standings, "Cycles", "cycles"),
    ofRun("Time, ms", milliseconds, rounded),
    ofRun("DRAM traffic", dramBytes, bytes),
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
  add(node, "p", RATES_NOTE + (values ? ` ${text.values}` : ""), "note");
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

function comparisonDetails(parent, comparison, best, explains) {
  const { variants, summary } = comparison;
  const names = Object.keys(variants);
  variantsSideBySide(parent, comparison, explains);
  rewrittenAndOther(parent, summary);
  trafficAndEnergy(parent, "Traffic and energy", Object.entries(variants));

  const controls = add(section(parent, "One variant in detail"), "div", "", "controls");
  const shown = menu(controls, "Variant", names, names.indexOf(best));
  shown.addEventListener("input", forgetZoom);
  redrawn(parent, controls, (part) => runDetails(part, variants[shown.value], variants));
}

function comparisonPage(parent, comparison) {
  const { variants, best_lowering: best } = comparison;
  const areas = Object.fromEntries(Object.entries(variants).map(([name, run]) => [name, run.estimated_area_mm2]));
  advice(parent, runSubject(variants.reference), { comparisons: [comparison], best, areas });
  comparisonDetails(parent, comparison, best, true);
}

function ratioTable(node, names, ratios, noise) {
  const format = (share) => (Math.abs(share) < noise ? "same" : change(share));
  table(node, [
    column("Workload", (index) => names[index] ?? "Geometric mean"),
    ...Object.entries(ratios).map(([lowering, { mean, by_workload }]) =>
      column(lowering, (index) => (by_workload[index] ?? mean) - 1, format)),
  ], [...names.keys(), names.length]);
}

// Several workloads under one recommendation. Each workload's own would contradict it, so those are left out.
function setPage(parent, set) {
  const { comparisons, best_lowering: best, area_mm2: areas } = set;
  const names = comparisons.map(workloadOf);
  const chip = chipWords(comparisons[0].variants.reference);
  advice(parent, `a comparison of ${counted(names.length, "network")} on ${chip}`, { comparisons, best, areas });
  const node = section(parent, "Workloads", "The time of each network (workload) under each lowering, against the " +
    "faster of the two references (the baselines). The mean is of those with a layer to rewrite." + limitsNote(set.limits));
  variantTerms(node, distinct(comparisons.flatMap(({ variants }) => Object.keys(variants))));
  ratioTable(node, names, set.cycle_ratios, set.noise_share);
  ratioTable(section(parent, "Energy", "Each lowering's energy against the same baseline."),
    names, set.energy_ratios, set.energy_noise_share);
  const hasUnit = (name) => comparisons.some(({ variants }) => variants[name].hardware.slice.enabled);
  table(section(parent, "Area", "For each baseline and lowering, the one chip that serves all the workloads."), [
    column("Variant", (name) => name),
    column("Has a slice unit", (name) => (hasUnit(name) ? "yes" : "no")),
    column("Area, mm²", (name) => areas[name], (mm2) => mm2.toFixed(4)),
  ], Object.keys(comparisons[0].variants).filter((name) => name in areas));

  const details = section(parent, "One workload in detail", "Here each variant's chip is for this workload alone.");
  const controls = add(details, "div", "", "controls");
  const shown = menu(controls, "Workload", names);
  shown.addEventListener("input", forgetZoom);
  redrawn(parent, controls, (part) => {
    const comparison = comparisons[shown.selectedIndex];
    add(part, "p", runSubject(comparison.variants.reference), "note");
    if (best && hasUnit(best) && !comparison.variants[best].hardware.slice.enabled) {
      add(part, "p", `The chip has its slice unit for the other workloads. ${workloadOf(comparison)} alone can do ` +
        "without, and its figures below are of a chip without one.", "slice-unit");
    }
    comparisonDetails(part, comparison, best ?? comparison.best_lowering, false);
  });
}
