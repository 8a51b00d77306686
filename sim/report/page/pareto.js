// Time against a cost, with the points that no other beats on both.

// Cheapest first.
function paretoFront(points, costOf) {
  const front = [];
  for (const point of [...points].sort((a, b) => costOf(a) - costOf(b) || a.time_ms - b.time_ms)) {
    if (front.length === 0 || point.time_ms < front.at(-1).time_ms) front.push(point);
  }
  return front;
}

// A design's standing is told by its shape, so that it survives a print in grey.
const GOAL_MARKS = {
  "meets the goal": { pointStyle: "circle", pointRadius: 4, borderWidth: 1 },
  "misses the goal": { pointStyle: "crossRot", pointRadius: 5, borderWidth: 1.5 },
  "lacks a workload": { pointStyle: "triangle", pointRadius: 4, borderWidth: 1, backgroundColor: "white" },
};
const WINNER_MARK = {
  pointStyle: "rectRot", pointRadius: 11, pointHoverRadius: 12, borderWidth: 2,
  borderColor: "#1c2530", backgroundColor: "transparent",
};

// Functions that say how the design of a point stands to the goal.
function standingsOf(points, workloads, sweep) {
  const designs = designsForGoal(points, workloads, sweep);
  const marks = new Map(designs.map((design) =>
    [designKey(design), design.misses.length === 0 ? "meets the goal" : "misses the goal"]));
  // A page with only the first designs takes the winner from the whole sweep.
  const isNamed = ({ values }) => sweep.best && sweep.axes.every((key, index) =>
    values[index] === String(sweep.best[key]) || Number(values[index]) === sweep.best[key]);
  const best = designs.find(sweep.point_count > sweep.points.length ? isNamed : ({ misses }) => misses.length === 0);
  return {
    markOf: (point) => marks.get(designKey(point)) ?? "lacks a workload",
    isBest: (point) => best !== undefined && designKey(point) === designKey(best),
  };
}

function plainDatasets({ name, all, front }, tint, dot) {
  return [
    {
      label: `${name}: front`, data: front.map(dot), showLine: true, stepped: "before",
      borderColor: tint, backgroundColor: tint, borderWidth: 2, pointRadius: 4,
    },
    {
      label: `${name}: all`, data: all.map(dot), order: 1, borderWidth: 0,
      backgroundColor: `${tint}50`, pointRadius: all.length > 500 ? 1.5 : 3.5,
    },
  ];
}

function markedDatasets(series, tint, dot, { markOf }) {
  const [front] = plainDatasets(series, tint, dot);
  return [
    { ...front, pointStyle: "line", pointRadius: 0, borderWidth: 1, order: 1 },
    ...Object.entries(GOAL_MARKS).map(([mark, style]) => ({
      label: `${series.name}: ${mark}`, data: series.all.filter((point) => markOf(point) === mark).map(dot),
      borderColor: tint, backgroundColor: tint, ...style, ...(series.all.length > 500 && { pointRadius: 2 }),
    })),
  ];
}

// Each series is {name, all}. `dimensions` say which point a dot is. With no goal there are no `standings`.
function paretoChart(parent, series, cost, dimensions, standings) {
  const dot = (point) =>
    ({ x: cost.read(point), y: point.time_ms, label: settings(point, dimensions) });
  const fronts = series.map(({ all }) => paretoFront(all, cost.read));
  const datasets = series.flatMap((each, index) =>
    (standings ? markedDatasets : plainDatasets)({ ...each, front: fronts[index] }, colour(index), dot, standings));
  const columns = [...dimensions, metric("Time, ms"), cost];
  if (standings) {
    const { isBest, markOf } = standings;
    datasets.push({ label: "Best design", data: series.flatMap(({ all }) => all.filter(isBest)).map(dot), ...WINNER_MARK });
    columns.push(column("Its design", (point) => (isBest(point) ? "is the best" : markOf(point))));
  }
  const times = series.flatMap(({ all }) => all.map((point) => point.time_ms)).sort(ascending);
  const yAxis = times.at(-1) > 10 * times[0] ? logAxis : axis;
  scatter(parent, "Pareto front", datasets.filter(({ data }) => data.length > 0),
    axis(cost.title, { grace: "3%" }), yAxis("Time, ms"));
  table(parent, columns, fronts.flat(), 20);
}

// Adds the chart's menus, and returns a function that draws what they choose.
function paretoDrawer(controls, sweep, varied) {
  const allPoints = sweep.points;
  const oneArea = valuesOf(allPoints.filter(ran), metric("Area, mm²")).length === 1;
  const cost = menu(controls, "Time against", ["Area, mm²", "Energy, mJ", "Watts"], oneArea ? 1 : 0);
  const several = workloadsOf(allPoints).length > 1;
  const scope = several && menu(controls, "Front of", ["each workload", "all workloads together"]);
  return (part, points, workloads) => {
    const standings = sweep.goal && standingsOf(points, workloads, sweep);
    if (scope.selectedIndex !== 1) {
      const series = groupedBy(points, (point) => point.workload)
        .map((all) => ({ name: all[0].workload, all }));
      return paretoChart(part, series, metric(cost.value), varied, standings);
    }
    const all = designsOf(points, workloads);
    if (all.length === 0) return add(part, "p", NO_DESIGN);
    add(part, "p", "Time and energy are for one run of each workload, with its fastest lowering. " +
      "Watts are those of the workload that draws the most.", "note");
    return paretoChart(part, [{ name: "all workloads", all }], metric(cost.value), varied.filter(isAxis), standings);
  };
}
