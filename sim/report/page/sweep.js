// The page of a sweep.

const METRICS = [
  column("Time, ms", (point) => point.time_ms, rounded),
  column("Cycles", (point) => point.cycles, grouped),
  ...RATES,
  column("Array use", (point) => point.utilization, percent),
  column("DRAM traffic", (point) => point.dram_bytes, bytes),
  column("Energy, mJ", (point) => point.energy_mj, rounded),
  column("Area, mm²", (point) => point.area_mm2, rounded),
];
const metric = (title) => METRICS.find((candidate) => candidate.title === title);
const overheadOf = (point) => point.overhead_percent;
const ran = (point) => point.status === "ok";
const isPruned = (point) => point.status === "pruned";
const isUnfinished = (point) =>
  point.lacks_energy_run || ["crashed", "timed_out", "missing"].includes(point.status);
const valuesOf = (points, { read }) => distinct(points.map(read)).sort(ascending);
const workloadsOf = (points) => distinct(points.map((point) => point.workload));
const isAxis = ({ title }) => title !== "workload" && title !== "lowering";

// The metrics that some point has. Overhead is named for what the sweep measures it against.
function metricsOf({ points, reference, has_limits }) {
  const overhead = column(`Overhead vs native ${reference} strides${has_limits ? " and no limits" : ""}, %`,
    overheadOf, rounded);
  const [time, cycles, ...others] = METRICS;
  return [time, cycles, overhead, ...others]
    .filter(({ read }) => points.some((point) => read(point) !== undefined));
}

const axisColumns = (axes) =>
  axes.map((key, index) => column(key, (point) => point.values[index], isSizeKey(key) ? exactBytes : undefined));

// The columns that say which point a row is.
function dimensionsOf(sweep) {
  return [
    ...axisColumns(sweep.axes),
    column("lowering", (point) => point.lowering),
    column("workload", (point) => point.workload),
  ];
}

const settings = (point, dimensions) =>
  dimensions.map((dimension) => `${dimension.title} = ${formatted(dimension, dimension.read(point))}`);

function workloadVerdict(workload, finished, varied) {
  const own = finished.filter((point) => point.workload === workload);
  if (own.length === 0) return `No point of ${workload} that ran passes the filters.`;
  const best = least(own.sort((a, b) => a.area_mm2 - b.area_mm2), (point) => point.time_ms);
  const worst = greatest(own, (point) => point.time_ms);
  const design = settings(best, varied.filter(({ title }) => title !== "workload")).join(", ");
  const saving = 1 - best.time_ms / worst.time_ms;
  return `${workload} ${design ? `is fastest with ${design}:` : "takes"} ${rounded(best.time_ms)} ms` +
    `${saving > 0 ? `, which is ${percent(saving)} less than the slowest choice` : ""}.${assumesSentence(best)}`;
}

function missingSentence(points) {
  const designs = distinct(points.filter(isUnfinished).map(designKey));
  return designs.length === 0 ? ""
    : ` Points are missing for ${counted(designs.length, "design")}, so a better one may be among those.`;
}

// Pruning rules designs out for the whole goal only, and not for a part of the sweep.
function prunedSentence(sweep, { chosen, isFiltered }) {
  return isFiltered && chosen.some(isPruned) ? " With these filters, a pruned design may be better." : "";
}

// Times of different workloads do not compare, so without a goal each has a verdict of its own.
function sweepVerdicts(sweep, shown, varied) {
  const { points, chosen, workloads, isFiltered } = shown;
  const finished = points.filter(ran);
  if (sweep.goal && sweep.point_count > sweep.points.length) return [sweep.verdict, sweep.closeness];
  if (!sweep.points.some(ran)) return ["Every design failed to run. The reasons are under Points, below."];
  if (sweep.goal) {
    const designs = designsForGoal(finished, workloads, sweep);
    return [goalVerdict(designs, workloads, sweep) + missingSentence(chosen) + prunedSentence(sweep, shown),
      leadSentence(designs, sweep.goal), !isFiltered && sweep.closeness];
  }
  return workloads.map((workload) => workloadVerdict(workload, finished, varied) +
    missingSentence(chosen.filter((point) => point.workload === workload)));
}

// Returns a function that gives the points that pass, and the workloads that are asked for. It also
// gives the points `chosen` by the menus alone, since one that is missing might keep to the limits.
function sweepFilters(controls, points, varied, metrics) {
  const choices = varied.map((dimension) => {
    const values = valuesOf(points, dimension);
    const select = menu(controls, dimension.title, ["any", ...values.map((value) => formatted(dimension, value))]);
    const passes = (point) =>
      select.selectedIndex === 0 || dimension.read(point) === values[select.selectedIndex - 1];
    return { title: dimension.title, passes };
  });
  const limits = [];
  for (const { title, read } of metrics) {
    if (read !== overheadOf && title !== "Area, mm²" && title !== "Watts") continue;
    const most = Object.assign(field(controls, `${title} ≤`, "number"), { step: "any" });
    limits.push((point) => most.value === "" || read(point) <= most.valueAsNumber);
  }
  const byWorkload = choices.find(({ title }) => title === "workload");
  return () => {
    const chosen = points.filter((point) => choices.every(({ passes }) => passes(point)));
    const passing = chosen.filter((point) => limits.every((keeps) => keeps(point)));
    return {
      chosen,
      points: passing,
      isFiltered: passing.length < points.length,
      workloads: workloadsOf(byWorkload ? points.filter(byWorkload.passes) : points),
    };
  };
}

// A section that follows both the page's filters and its own controls.
function sweepSection(parent, filters, title, note, makeDraw) {
  const node = section(parent, title, note);
  const controls = add(node, "div", "", "controls");
  filters.addEventListener("input", () => controls.dispatchEvent(new Event("input")));
  redrawn(node, controls, makeDraw(controls));
}

function sweepQuestion({ points, goal }) {
  const designs = distinct(points.map(designKey)).length;
  const workloads = listed(workloadsOf(points).map((name) =>
    (goal?.rates ? `${name} at ${goal.rates[name]} frames a second` : name)));
  if (designs === 1) {
    return `How ${goal ? "well does this chip design meet the goal for" : "fast does this chip design run"} ${workloads}?`;
  }
  return `Which of ${grouped(designs)} chip designs ${goal ? "best meets the goal" : "is the fastest"} for ${workloads}?`;
}

function sweepTerms(parent, { axes, points }) {
  const lowerings = distinct(points.map(({ lowering }) => lowering)).map(loweringPhrase);
  const keys = groupedBy(axes, (key) => key.split(".")[0]).map((own) => {
    const meaning = KEY_GROUPS[own[0].split(".")[0]];
    return own.join(" and ") + (meaning ? ` (${meaning})` : "");
  });
  definitions(parent, [
    ...(keys.length > 0 ? [["design", `one choice of ${listed(keys)}`]] : []),
    ["lowering", `a way to rewrite layers that ${rewriteCause({})}. Here: ${lowerings.join("; ")}`],
    ["point", "one simulation: a network (workload) with one lowering on one design"],
    ["frame", "one run of a network"],
  ]);
}

function sweepNotes(parent, sweep, shown) {
  const { points, point_count, reference, goal } = sweep;
  warnings(parent, [...sweep.warnings, ...shown.flatMap((point) =>
    (point.warnings ?? []).map((text) => (text.startsWith(point.workload) ? text : `${point.workload}: ${text}`)))]);
  if (point_count > points.length) {
    add(parent, "p", `This page covers only the first designs, with ${grouped(points.length)} of ` +
      `${grouped(point_count)} points; sweep.csv has them all. ` + (goal
        ? "The headline covers them all too, and so does not follow the filters."
        : "The headline is for those first designs."), "failure");
  }
  const pruned = shown.filter(isPruned).length;
  if (pruned > 0) {
    add(parent, "p", `Bounds ruled out ${counted(pruned, "point")}, so the ranks, the front and the map ` +
      "are only of those that ran.", "note");
  }
  const failed = shown.filter((point) => !ran(point)).length - pruned;
  if (failed > 0) add(parent, "p", `${counted(failed, "point")} did not run; the reasons are below.`);
  if (!sweep.objective && points.some(isForEnergy)) {
    add(parent, "p", "A point is compiled for cycles or for energy, whichever serves the goal better.", "note");
  }
  if (reference) {
    add(parent, "p", "Overhead is a point's extra cycles, as a share of those of the untransformed " +
      `network on the same hardware with conv.large_stride = ${reference}` +
      (sweep.has_limits ? ", and with no limit on stride, kernel or dilation." : "."), "note");
  }
}

function pointTables(parent, shown, { points }, dimensions, metrics) {
  const lost = shown.filter((point) => !ran(point));
  if (shown.length < points.length) {
    add(parent, "p", `${grouped(shown.length)} of ${counted(points.length, "point")} shown.`, "note");
  }
  const objective = points.some(isForEnergy) ? [column("Compiled for", (point) => point.objective)] : [];
  table(parent, [...dimensions, ...objective, ...metrics], shown.filter(ran), 30);
  if (lost.length === 0) return;
  add(parent, "h3", "Points that did not run");
  const why = [column("Status", (p) => p.status), column("Reason", (p) => p.reason)];
  table(parent, [...dimensions, ...why], lost, 10);
}

function sweepPage(parent, sweep) {
  const { points } = sweep;
  const dimensions = dimensionsOf(sweep);
  const varied = dimensions.filter((dimension) => valuesOf(points, dimension).length > 1);
  const metrics = metricsOf(sweep);
  const head = add(parent, "div");
  const filters = add(parent, "div", "", "controls");
  const passing = sweepFilters(filters, points, varied, metrics);
  redrawn(head, filters, (part) => {
    const shown = passing();
    const [verdict, ...others] = sweepVerdicts(sweep, shown, varied);
    const scope = shown.isFiltered ? `, filtered to ${grouped(shown.points.length)}` : "";
    const type = sweep.precision === "default" ? "" : ` in ${sweep.precision}`;
    heading(part, `a sweep of ${counted(points.length, "point")}${type} on the ${sweep.hardware} ` +
      `hardware${sweep.objective === "energy" ? ", compiled for energy" : ""}${scope}`, sweepQuestion(sweep), verdict);
    for (const other of others.filter(Boolean)) add(part, "p", other, sweep.goal ? "" : "verdict");
    sweepTerms(part, sweep);
    sweepNotes(part, sweep, shown.points);
  });

  const ifAnyRan = (draw) => (part) => {
    const shown = passing();
    const finished = shown.points.filter(ran);
    if (finished.length > 0) draw(part, finished, shown.workloads);
    else add(part, "p", "Loosen the filters to see points that ran.");
  };
  if (sweep.goal) {
    sweepSection(parent, filters, "Designs against the goal",
      "Best first. Area and power are estimates. Power includes the DRAM's and, unless it is an average, " +
        "is that of running without a pause." + (sweep.goal.rates ? " Duty is the share of the time spent running." : ""),
      () => ifAnyRan((part, shown, workloads) =>
        designTable(part, designsForGoal(shown, workloads, sweep), dimensions.filter(isAxis), sweep.goal)));
  }
  sweepSection(parent, filters, "Pareto front",
    "The designs that no other beats on both time and cost. Area, energy and power are estimates.",
    (controls) => ifAnyRan(paretoDrawer(controls, sweep, varied)));
  sweepSection(parent, filters, "Heat map",
    "A cell shows the fastest of its points that pass the filters. Darker is larger.",
    (controls) =>
      ifAnyRan(heatMapDrawer(controls, points, distinct([...varied, ...dimensions]), metrics)));
  sweepSection(parent, filters, "Points", RATES_NOTE,
    () => (part) => pointTables(part, passing().points, sweep, dimensions, metrics));
  command(parent, sweep.command);
}
