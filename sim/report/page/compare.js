// The page of a comparison.

const REFERENCES = ["reference", "reference-skip"];

// The words come with the result, so that the page and the terminal say the same.
function verdictParagraphs(parent, text) {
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
function changeColumn(standings, title, figure, base) {
  const share = (name) => {
    const { value, baseline, significant } = standings[name][base][figure];
    if (name === base || baseline === 0) return undefined;
    return significant ? value / baseline - 1 : 0;
  };
  return column(`${title} vs ${base}`, share, (value) => (value ? change(value) : "no difference"));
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

function variantsSideBySide(parent, { variants, stride_logic, summary: { standings } }) {
  const node = section(parent, "Variants", "Both references run the network untransformed, on " +
    "an engine that takes any stride: reference also fetches the pixels that the stride skips, " +
    "and reference-skip does not. Each variant is priced for the hardware that it needs. Energy " +
    "and area are estimates.");
  const names = Object.keys(variants);
  const runs = Object.values(variants);
  stackedBars(node, "Cycles by cause", names, causeDatasets(runs));
  const figure = (title, read, format) => column(title, (name) => read(variants[name]), format);
  table(node, [
    column("Variant", (name) => name),
    column("Stride logic", (name) => stride_logic[name]),
    ...cycleColumns(standings, "Cycles", "cycles"),
    figure("Time, ms", milliseconds, rounded),
    figure("DRAM bytes", dramBytes, grouped),
    figure("Energy, mJ", energyMj, rounded),
    changeColumn(standings, "Energy", "energy_pj", "reference-skip"),
    figure("Area, mm²", (run) => run.estimated_area_mm2, (area) => area.toFixed(4)),
    changeColumn(standings, "Area", "area_mm2", "reference-skip"),
  ], names);
}

function comparisonPage(parent, comparison) {
  const { variants, summary, best_lowering: best } = comparison;
  const names = Object.keys(variants);
  heading(parent, runSubject(variants.reference), summary.text.headline);
  if (comparison.outputs_match === false) parent.querySelector("h1").className = "failure";
  verdictParagraphs(parent, summary.text);
  variantsSideBySide(parent, comparison);
  rewrittenAndOther(parent, summary);
  trafficAndEnergy(parent, "Traffic and energy", Object.entries(variants));

  const controls = add(section(parent, "One variant in detail"), "div", "", "controls");
  const shown = menu(controls, "Variant", names, names.indexOf(best));
  redrawn(parent, controls, (part) => runDetails(part, variants[shown.value], variants.reference));
}
