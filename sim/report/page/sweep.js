// The page of a sweep.

const METRICS = [
  column("Cycles", (point) => point.cycles, grouped),
  column("Time, ms", (point) => point.time_ms, rounded),
  column("Array use", (point) => point.utilization, percent),
  column("DRAM bytes", (point) => point.dram_bytes, grouped),
  column("Energy, mJ", (point) => point.energy_mj, rounded),
  column("Area, mm²", (point) => point.area_mm2, rounded),
];
const metric = (title) => METRICS.find((candidate) => candidate.title === title);
const overheadOf = (point) => point.overhead_percent;
const ran = (point) => point.status === "ok";
const valuesOf = (points, { read }) => distinct(points.map(read)).sort(ascending);

// The metrics that some point has. Overhead is named for what the sweep measures it against.
function metricsOf({ points, reference }) {
  const overhead = column(`Overhead vs native ${reference} strides, %`, overheadOf, rounded);
  const [cycles, time, ...others] = METRICS;
  return [cycles, time, overhead, ...others]
    .filter(({ read }) => points.some((point) => read(point) !== undefined));
}

// The columns that say which point a row is.
function dimensionsOf(sweep) {
  return [
    ...sweep.axes.map((key, index) => column(key, (point) => point.values[index])),
    column("lowering", (point) => point.lowering),
    column("workload", (point) => point.workload),
  ];
}

const settings = (point, dimensions) =>
  dimensions.map(({ title, read }) => `${title} = ${read(point)}`);

// Cycles of different workloads do not compare, so each has a verdict of its own.
function sweepVerdicts(points, varied) {
  const finished = points.filter(ran);
  if (finished.length === 0) return [`None of the ${counted(points.length, "point")} ran.`];
  return distinct(points.map((point) => point.workload)).map((workload) => {
    const own = finished.filter((point) => point.workload === workload);
    return own.length > 0 ? workloadVerdict(own, varied) : `No point of ${workload} ran.`;
  });
}

function workloadVerdict(own, varied) {
  const best = least(own.sort((a, b) => a.area_mm2 - b.area_mm2), (point) => point.cycles);
  const worst = greatest(own, (point) => point.cycles);
  const design = settings(best, varied.filter(({ title }) => title !== "workload")).join(", ");
  return `${best.workload} is fastest${design && ` with ${design}`}: ` +
    `${counted(best.cycles, "cycle")}, against ${grouped(worst.cycles)} at the slowest point.`;
}

// The points that no other beats on both cost and cycles, cheapest first.
function paretoFront(points, costOf) {
  const front = [];
  for (const point of [...points].sort((a, b) => costOf(a) - costOf(b) || a.cycles - b.cycles)) {
    if (front.length === 0 || point.cycles < front.at(-1).cycles) front.push(point);
  }
  return front;
}

function paretoChart(parent, points, cost, varied) {
  const dot = (point) =>
    ({ x: cost.read(point), y: point.cycles, label: settings(point, varied) });
  const groups = distinct(points.map((point) => point.workload)).map((workload) => {
    const all = points.filter((point) => point.workload === workload);
    return { workload, all, front: paretoFront(all, cost.read) };
  });
  const datasets = groups.flatMap(({ workload, all, front }, index) => [
    {
      label: `${workload}: front`, data: front.map(dot), showLine: true, stepped: "before",
      borderColor: colour(index), backgroundColor: colour(index), borderWidth: 2, pointRadius: 4,
    },
    {
      label: `${workload}: all`, data: all.map(dot), order: 1, borderWidth: 0,
      backgroundColor: `${colour(index)}50`, pointRadius: all.length > 500 ? 1.5 : 3.5,
    },
  ]);
  const cycles = points.map((point) => point.cycles).sort(ascending);
  const yAxis = cycles.at(-1) > 10 * cycles[0] ? logAxis : axis;
  scatter(parent, "Pareto front", datasets, axis(cost.title), yAxis("Cycles"));
  table(parent, [...varied, metric("Cycles"), cost], groups.flatMap(({ front }) => front), 20);
}

// Returns a function that gives the points that pass.
function sweepFilters(controls, points, varied, metrics) {
  const tests = varied.map((dimension) => {
    const values = valuesOf(points, dimension);
    const select = menu(controls, dimension.title, ["all", ...values]);
    return (point) =>
      select.selectedIndex === 0 || dimension.read(point) === values[select.selectedIndex - 1];
  });
  for (const { title, read } of metrics) {
    if (read !== overheadOf && title !== "Area, mm²") continue;
    const most = Object.assign(field(controls, `${title} ≤`, "number"), { step: "any" });
    tests.push((point) => most.value === "" || read(point) <= most.valueAsNumber);
  }
  return () => points.filter((point) => tests.every((test) => test(point)));
}

// A section that follows both the page's filters and its own controls.
function sweepSection(parent, filters, title, note, makeDraw) {
  const node = section(parent, title, note);
  const controls = add(node, "div", "", "controls");
  filters.addEventListener("input", () => controls.dispatchEvent(new Event("input")));
  redrawn(node, controls, makeDraw(controls));
}

function sweepPage(parent, sweep) {
  const { points } = sweep;
  const dimensions = dimensionsOf(sweep);
  const varied = dimensions.filter((dimension) => valuesOf(points, dimension).length > 1);
  const metrics = metricsOf(sweep);
  const failed = points.filter((point) => !ran(point)).length;
  const [verdict, ...otherVerdicts] = sweepVerdicts(points, varied);
  heading(parent, `a sweep of ${counted(points.length, "point")} on the ${sweep.hardware} hardware`,
    verdict);
  for (const other of otherVerdicts) add(parent, "p", other, "verdict");
  if (sweep.point_count > points.length) {
    add(parent, "p", `This page, verdict included, covers only the first ${grouped(points.length)} ` +
      `of ${grouped(sweep.point_count)} points; sweep.csv has them all.`, "failure");
  }
  if (failed > 0) add(parent, "p", `${counted(failed, "point")} did not run; the reasons are below.`);
  if (sweep.reference) {
    add(parent, "p", "Overhead is a point's extra cycles, as a share of those of the untransformed " +
      `network on the same hardware with conv.large_stride = ${sweep.reference}.`, "note");
  }

  const filters = add(parent, "div", "", "controls");
  const passing = sweepFilters(filters, points, varied, metrics);
  const ifAnyRan = (draw) => (part) => {
    const shown = passing().filter(ran);
    if (shown.length > 0) draw(part, shown);
    else add(part, "p", "No point that ran passes the filters.");
  };
  sweepSection(parent, filters, "Pareto front",
    "The designs that no other beats on both cycles and cost. Area and energy are estimates.",
    (controls) => {
      const oneArea = valuesOf(points.filter(ran), metric("Area, mm²")).length === 1;
      const cost = menu(controls, "Cycles against", ["Area, mm²", "Energy, mJ"], oneArea ? 1 : 0);
      return ifAnyRan((part, shown) => paretoChart(part, shown, metric(cost.value), varied));
    });
  sweepSection(parent, filters, "Heat map",
    "A cell shows the fastest of its points that pass the filters. Darker is larger.",
    (controls) =>
      ifAnyRan(heatMapDrawer(controls, points, distinct([...varied, ...dimensions]), metrics)));
  sweepSection(parent, filters, "Points", "", () => (part) => {
    const shown = passing();
    const lost = shown.filter((point) => !ran(point));
    add(part, "p", `${grouped(shown.length)} of ${counted(points.length, "point")} shown.`, "note");
    table(part, [...dimensions, ...metrics], shown.filter(ran), 30);
    if (lost.length === 0) return;
    add(part, "h3", "Points that did not run");
    const why = [column("Status", (p) => p.status), column("Reason", (p) => p.reason)];
    table(part, [...dimensions, ...why], lost, 10);
  });
  command(parent, sweep.command);
}
