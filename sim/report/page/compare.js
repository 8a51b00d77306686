// The page of a comparison.

const REFERENCES = ["reference", "reference-skip"];

function cyclesAgainst(run, base) {
  const share = run.cycles / base.cycles - 1;
  if (run.cycles === base.cycles) return "as many cycles as";
  return `${percent(Math.abs(share))} ${share > 0 ? "more" : "fewer"} cycles than`;
}

function comparisonVerdict({ variants, outputs_match }, best) {
  const { workload } = variants.reference;
  if (outputs_match === false) return `The values of ${workload} do not match.`;
  if (!variants[best].layers.some((layer) => layer.lowering)) {
    return `No Conv in ${workload} has stride > kernel, so nothing was rewritten.`;
  }
  const native = least(REFERENCES.map((name) => variants[name]), (run) => run.cycles);
  return `With the ${best} lowering, ${workload} ` +
    `${outputs_match ? "computes the same values and " : ""}takes ` +
    `${cyclesAgainst(variants[best], native)} with the best native stride support.`;
}

// A rewrite changes what stays in SRAM, so the total can credit or blame it for its neighbours.
function knockOn(run, base) {
  const rewritten = new Set(run.layers.filter((layer) => layer.lowering).map(({ name }) => name));
  const ownCycles = ({ layers }) =>
    sum(layers.filter(({ name }) => rewritten.has(name)).map(({ cycles }) => cycles));
  const own = ownCycles(run) - ownCycles(base);
  if (Math.abs(run.cycles - base.cycles - own) <= Math.abs(own)) return "";
  return " That difference comes mostly from how the other layers are scheduled.";
}

function valueFindings(parent, { values, refused }) {
  if (!values) add(parent, "p", "The values were not compared: the run was timing-only.");
  for (const { variant, against, output, index, value, expected } of values?.mismatches ?? []) {
    add(parent, "p", `${variant}: output '${output}' at [${index}] is ${value}, but the ` +
      `${against} gives ${expected}.`, "failure");
  }
  for (const [variant, reason] of Object.entries(refused)) {
    add(parent, "p", `${variant} cannot run: ${reason}`, "failure");
  }
}

function variantsSideBySide(parent, { variants, stride_logic }) {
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
    figure("Cycles", (run) => run.cycles, grouped),
    ...REFERENCES.map((base) =>
      figure(`vs ${base}`, (run) => run.cycles / variants[base].cycles - 1 || 0, change)),
    figure("Time, ms", milliseconds, rounded),
    figure("DRAM bytes", dramBytes, grouped),
    figure("Energy, mJ", energyMj, rounded),
    figure("Area, mm²", (run) => run.estimated_area_mm2, (area) => area.toFixed(4)),
  ], names);
}

function comparisonPage(parent, comparison) {
  const { variants, best_lowering: best } = comparison;
  const names = Object.keys(variants);
  const lowered = names.filter((name) => !REFERENCES.includes(name));
  heading(parent, runSubject(variants.reference), comparisonVerdict(comparison, best));
  if (lowered.length > 1) {
    const skip = variants["reference-skip"];
    add(parent, "p", `No lowering is faster than ${best}, which takes ` +
      `${cyclesAgainst(variants[best], variants.reference)} reference and ` +
      `${cyclesAgainst(variants[best], skip)} reference-skip.${knockOn(variants[best], skip)}`);
  }
  add(parent, "p", comparison.verdict);
  valueFindings(parent, comparison);
  variantsSideBySide(parent, comparison);
  trafficAndEnergy(parent, "Traffic and energy", Object.entries(variants));

  const controls = add(section(parent, "One variant in detail"), "div", "", "controls");
  const shown = menu(controls, "Variant", names, names.indexOf(best));
  redrawn(parent, controls, (part) => runDetails(part, variants[shown.value], variants.reference));
}
