// The opening of a comparison: the question, what to do, and what that costs. One workload and
// several take the same path. A `study` is {comparisons, best, areas}, with an area for each variant.

const CHIPS = {
  "reference-skip": "a chip built to skip the unused pixels",
  "reference": "a chip that fetches every pixel",
};

const workloadOf = ({ variants }) => variants.reference.workload;
const hasRewrites = ({ summary }) => summary.rewritten_layers.length > 0;
const hasMismatch = ({ outputs_match }) => outputs_match === false;
const moreOrLess = (ratio, less, noun) => `${percent(Math.abs(ratio - 1))} ${ratio > 1 ? "more" : less} ${noun}`;

// The geometric mean of a figure over that of a baseline. Within the noise, it is exactly 1.
function meanRatio({ comparisons, best }, base, figure) {
  const rewritten = comparisons.filter(hasRewrites);
  const changes = rewritten.map(({ summary }) => summary.standings[best][base][figure]);
  const mean = Math.exp(sum(changes.map(({ value, baseline }) => Math.log(value / baseline))) / changes.length);
  const noise = comparisons[0].summary[figure === "cycles" ? "noise_share" : "energy_noise_share"];
  return changes.some(({ significant }) => significant) && (changes.length === 1 || Math.abs(mean - 1) >= noise) ? mean : 1;
}

function question({ comparisons }) {
  const { limits } = comparisons[0];
  const names = comparisons.filter(hasRewrites).map(workloadOf);
  const count = sum(comparisons.map(({ summary }) => summary.rewritten_layers.length));
  if (count === 0) return `Does the chip need logic for layers that ${rewriteCause(limits)}?`;
  return `In the network${names.length > 1 ? "s" : ""} ${listed(names)}, ${counted(count, "layer")} ` +
    `${rewriteCause(limits, count)}. Should the chip have logic for such layers, or should they be rewritten?`;
}

function isSlowedBySliceUnit({ needs, variants, summary }, best) {
  return (needs[best].slice_unit.cycles_without ?? Infinity) < variants[best].cycles * (1 - summary.noise_share);
}

// A loss in cycles is worth it only if the area shrinks by as much.
function recommendation(study) {
  const { comparisons, best, areas } = study;
  const wrong = comparisons.filter(hasMismatch).map(workloadOf);
  if (wrong.length > 0) return `Do not rely on these results yet: the values do not match for ${listed(wrong)}.`;
  if (!best) return "Choose for each network separately: no one way to rewrite runs them all.";
  if (!comparisons.some(hasRewrites)) {
    const times = comparisons.map((each) =>
      `${workloadOf(each)} runs as it is, in ${rounded(each.variants[best].time_ms)} ms`);
    return `Leave that logic out: ${listed(times)}.`;
  }
  const ratios = Object.keys(CHIPS).map((base) => ({ base, ratio: meanRatio(study, base, "cycles") }));
  const phrases = ratios.map(({ base, ratio }) =>
    `${ratio === 1 ? "the same time as" : `${moreOrLess(ratio, "less", "time")} than`} ${CHIPS[base]}`);
  const size = `${comparisons.filter(hasRewrites).length > 1 ? "on average " : ""}${phrases.join(", and ")}.`;
  if (comparisons.some(({ needs }) => needs[best].native_strides.needed)) {
    return `Keep the logic, and rewrite only the layers that gain. That takes ${size}`;
  }
  if (comparisons.every((each) => isSlowedBySliceUnit(each, best))) {
    return `Remove the slice unit, which slows the chip, and compare again. With it, rewriting takes ${size}`;
  }
  return ratios.some(({ base, ratio }) => ratio > 1 && ratio * areas[best] > areas[base])
    ? `For speed, build the logic in. Rewriting takes ${size}` : `Rewrite them. That takes ${size}`;
}

// The least that a workload loses without a slice unit. It is undefined if nothing.
function lossWithoutUnit(comparison, best) {
  const { needed, cycles_as_described: described } = comparison.needs[best].slice_unit;
  if (!needed) return undefined;
  const fastest = comparison.summary.fastest_without_slice_unit;
  if (!fastest) return `${workloadOf(comparison)} cannot run`;
  const way = hasRewrites(comparison) && fastest.lowering !== best ? " even with another lowering" : "";
  return `${workloadOf(comparison)} takes ${moreOrLess(fastest.cycles / described, "less", "time")}${way}`;
}

const lossesWithoutUnit = ({ comparisons, best }) => comparisons.map((each) => lossWithoutUnit(each, best)).filter(Boolean);

// One chip serves all the workloads, so it needs the unit if any of them does.
function sliceUnitSentence({ comparisons, best }) {
  const losses = lossesWithoutUnit({ comparisons, best });
  if (losses.length > 0) {
    const helpsOthers = comparisons.some((each) => !hasRewrites(each) && lossWithoutUnit(each, best));
    return `With ${best}, the chip needs a ${SLICE_UNIT}: without one, ${listed(losses)}.` +
      (helpsOthers ? " On this chip, the unit also speeds the loads of layers that are not rewritten." : "");
  }
  const hasSpare = comparisons.some(({ variants }) => variants[best].hardware.slice.enabled);
  return `With ${best}, the chip needs no ${SLICE_UNIT}${hasSpare ? ", but the figures here include a spare one" : ""}.`;
}

function worstSentence({ comparisons, best }) {
  const loss = (each) =>
    Math.max(...Object.keys(CHIPS).map((base) => meanRatio({ comparisons: [each], best }, base, "cycles")));
  const worst = greatest(comparisons, loss);
  return comparisons.filter(hasRewrites).length > 1 && loss(worst) > 1
    ? ` The worst case is ${workloadOf(worst)}, with ${moreOrLess(loss(worst), "less", "time")}.` : "";
}

function valuesSentence({ comparisons }) {
  const unchecked = comparisons.filter(({ values }) => !values).map(workloadOf);
  if (unchecked.length > 0) {
    return `To check the values of ${listed(unchecked)} too, run with weights and without --timing-only.`;
  }
  const reorders = comparisons.some(({ values }) => Object.values(values.checks).slice(1).includes("rounding"));
  return `Every way to rewrite computes the same values as the original${reorders ? ", within rounding" : ""}.`;
}

function costCards(parent, study) {
  const { comparisons, best, areas } = study;
  const pair = add(parent, "div", "", "pair");
  for (const [base, chip] of Object.entries(CHIPS)) {
    const card = add(pair, "div", "", "cost");
    add(card, "h3", `Against ${chip} (${base})`);
    const ratios = [meanRatio(study, base, "cycles"), meanRatio(study, base, "energy_pj"), areas[best] / areas[base]];
    add(card, "p", ["time", "energy", "area"].map((noun, index) =>
      (Math.abs(ratios[index] - 1) < 5e-6 ? `same ${noun}` : moreOrLess(ratios[index], "less", noun))).join(" · "));
  }
  const { noise_share, energy_noise_share } = comparisons[0].summary;
  add(parent, "p", `Differences under ${percent(noise_share)} in time or ${percent(energy_noise_share)} in energy are ` +
    "the compiler's noise, and count as the same. Energy and area are estimates." +
    (limitSettings(comparisons[0].limits).length > 0 ? " Neither of those two chips has the limits." : ""), "note");
}

function advice(parent, subject, study) {
  const { comparisons, best } = study;
  const title = heading(parent, subject, question(study), recommendation(study));
  const isWrong = comparisons.some(hasMismatch);
  title.classList.toggle("failure", isWrong);
  const ofAll = (textsOf) => comparisons.flatMap((each) =>
    textsOf(each).map((text) => (comparisons.length > 1 ? `${workloadOf(each)}: ${text}` : text)));
  warnings(parent, ofAll(({ variants }) => Object.values(variants).flatMap((run) => run.warnings ?? [])));
  for (const mismatch of ofAll(({ summary }) => summary.text.mismatches)) add(parent, "p", mismatch, "failure");
  if (isWrong || !best) return;
  if (!comparisons.some(hasRewrites)) {
    const losses = lossesWithoutUnit(study);
    if (losses.length === 0) return;
    add(parent, "p", `The chip has a ${SLICE_UNIT}, which speeds other loads too: without one, ${listed(losses)}.`, "slice-unit");
    return;
  }
  add(parent, "p", `The best lowering (way to rewrite) that ran is ${loweringPhrase(best)}.` +
    `${worstSentence(study)} ${valuesSentence(study)}`);
  add(parent, "p", sliceUnitSentence(study), "slice-unit");
  costCards(parent, study);
}
