// A sweep's designs, each one step of every axis, and how they stand to its goal. These are the rules
// of design.cpp and ranking.cpp in sim/studies/sweep, applied to the points that pass the filters.

const NO_DESIGN = "No design both passes the filters and runs every workload.";

const CRITERIA = {
  area: { word: "smallest", noun: "area", read: (design) => design.area_mm2 },
  watts: { word: "lowest-power", noun: "power", read: (design) => design.estimated_watts },
  energy: { word: "lowest-energy", noun: "energy", read: (design) => design.energy_mj },
  time: { word: "fastest", noun: "time", read: (design) => design.time_ms },
  average_watts: { word: "lowest-average-power", noun: "average power", read: (design) => design.average_watts },
};

const isForEnergy = (point) => point.objective === "energy";

const designKey = ({ values }) => JSON.stringify(values);

// The share of the time in which a design runs, and its power with the pauses. Empty without rates.
function useCaseOf(points, { rates }) {
  if (!rates) return {};
  const eachSecond = (read) => sum(points.map((point) => rates[point.workload] * read(point) / 1000));
  const duty = eachSecond((point) => point.time_ms);
  const idle = Math.max(1 - duty, 0) * points[0].idle_watts;
  return { duty, average_watts: eachSecond((point) => point.energy_mj) + idle };
}

// Each is how many times too slow or too large the design is, and that in words.
function missesOf(points, goal) {
  const { min_fps = 0, max_watts = Infinity, max_area_mm2 = Infinity, max_average_watts = Infinity } = goal;
  const { duty = 0, average_watts = 0 } = useCaseOf(points, goal);
  const miss = (factor, value, words) =>
    ({ factor, text: words(factor < 1.01 ? Number(value.toPrecision(6)) : figure(value)) });
  return [
    ...points.filter(({ time_ms }) => time_ms > 0).flatMap(({ workload, fps, estimated_watts: watts }) => [
      miss(min_fps / fps, fps, (text) => `${workload} reaches ${text} frames a second`),
      miss(watts / max_watts, watts, (text) => `${workload} draws ${text} W`),
    ]),
    miss(duty, duty, (text) => `it needs ${text} times the time that there is`),
    miss(average_watts / max_average_watts, average_watts, (text) => `those rates take ${text} W on average`),
    miss(points[0].area_mm2 / max_area_mm2, points[0].area_mm2, (text) => `it takes ${text} mm²`),
  ].filter(({ factor }) => factor > 1);
}

// From one point for each workload. Times and energies add up, and the rates are the worst.
function designOf(points, goal) {
  return {
    values: points[0].values,
    area_mm2: points[0].area_mm2,
    time_ms: sum(points.map((point) => point.time_ms)),
    energy_mj: sum(points.map((point) => point.energy_mj)),
    fps: greatest(points, (point) => point.time_ms).fps,
    estimated_watts: Math.max(...points.map((point) => point.estimated_watts)),
    ...useCaseOf(points, goal),
    misses: missesOf(points, goal),
    forEnergy: points.filter(isForEnergy).map((point) => point.workload),
    assumes: distinct(points.flatMap((point) => point.assumes ?? [])),
  };
}

const worstMiss = (design) => Math.max(1, ...design.misses.map(({ factor }) => factor));

// By the worst miss, then the criterion, the time and the area.
function byRank(goal) {
  const rank = (design) => [worstMiss(design),
    CRITERIA[goal.minimise].read(design), design.time_ms, design.area_mm2];
  return (a, b) => {
    const other = rank(b);
    return rank(a).map((value, index) => value - other[index]).find((gap) => gap !== 0) ?? 0;
  };
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups.values()];
}

// Those that ran all of `workloads`, best first. Each workload takes the lowering that serves best.
// Under rates that depends on the others, so it is the sweep's choice if that passes the filters.
function designsOf(points, workloads, goal = { minimise: "time" }) {
  const ranked = byRank(goal);
  const alone = (point) => designOf([point], { ...goal, max_area_mm2: Infinity });
  const bestLowering = (own) =>
    (goal.rates && own.find((point) => point.serves_rates)) ?? own.sort((a, b) => ranked(alone(a), alone(b)))[0];
  return groupedBy(points, designKey)
    .map((own) => groupedBy(own, (point) => point.workload).map(bestLowering))
    .filter((own) => own.length === workloads.length)
    .map((own) => designOf(own, goal))
    .sort(ranked);
}

// If none meets the goal, those whose misses are within the noise of the least are equally near.
function designsForGoal(points, workloads, { goal, noise_share }) {
  const designs = designsOf(points, workloads, goal);
  if (designs.length === 0 || designs[0].misses.length === 0) return designs;
  const ties = designs.filter((design) => worstMiss(design) <= worstMiss(designs[0]) * (1 + noise_share));
  const ranked = byRank(goal);
  ties.sort((a, b) => ranked({ ...a, misses: [] }, { ...b, misses: [] }));
  return [...ties, ...designs.slice(ties.length)];
}

function goalWords({ min_fps, max_watts, max_area_mm2, max_average_watts, rates }, workloads) {
  return [
    rates ? "keeps up with" : "runs",
    workloads.length === 1 ? workloads[0] : "every workload",
    min_fps && `${rates ? "and can reach" : "at"} ${min_fps} frames a second`,
    max_area_mm2 && `in ${max_area_mm2} mm²`,
    max_watts && `and draws at most ${max_watts} W at full speed`,
    max_average_watts && `and averages at most ${max_average_watts} W`,
  ].filter(Boolean).join(" ");
}

// Of a design or a point.
const assumesSentence = ({ assumes = [] }) =>
  (assumes.length === 0 ? "" : ` That design assumes ${assumes.join(" and ")}; check that your networks allow that.`);

function objectiveSentence({ forEnergy }, workloads) {
  if (forEnergy.length === 0) return "";
  const isAll = forEnergy.length > 1 && forEnergy.length === workloads.length;
  return ` It runs ${isAll ? "every workload" : forEnergy.join(" and ")} with --objective energy.`;
}

// A smaller size is less work, so it wins for a reason that is no merit of the hardware.
function sizesSentence(designs, axes) {
  const varied = axes.filter((key, index) =>
    key.startsWith("dim.") && distinct(designs.map(({ values }) => values[index])).length > 1);
  return varied.length === 0 ? ""
    : ` A frame is one run whatever its ${varied.join(" and ")}, so the goal favours the smaller sizes.`;
}

function goalVerdict(designs, workloads, { goal, axes, hardware }) {
  if (designs.length === 0) return NO_DESIGN;
  const [best] = designs;
  const name = settings(best, axisColumns(axes)).join(", ") || hardware;
  const words = goalWords(goal, workloads);
  const answer = best.misses.length === 0
    ? `The ${CRITERIA[goal.minimise].word} design that ${words} is ${name}.`
    : `No design ${words}. The nearest is ${name}, but ${best.misses.map(({ text }) => text).join(", and ")}.`;
  return answer + objectiveSentence(best, workloads) + assumesSentence(best) + sizesSentence(designs, axes);
}

// What the first design takes, and how far it leads the next that meets the goal.
function leadSentence([best, next], { minimise }) {
  if (!best || best.misses.length > 0) return "";
  const { read, noun } = CRITERIA[minimise];
  const lead = next?.misses.length === 0 ? 1 - read(best) / read(next) : undefined;
  const size = `It has an area of ${rounded(best.area_mm2)} mm², reaches at least ${figure(best.fps)} frames a ` +
    `second and draws at most ${figure(best.estimated_watts)} W.`;
  if (lead === undefined) return `${size} Of the designs that ran, only this one meets the goal.`;
  return `${size} It takes ${lead > 0 ? `${percent(lead)} less ${noun} than` : `the same ${noun} as`} the runner-up.`;
}

function designTable(parent, designs, axes, { rates }) {
  const meeting = designs.filter(({ misses }) => misses.length === 0).length;
  add(parent, "p", `Of ${counted(designs.length, "design")} that ran every workload, ` +
    `the goal is met by ${grouped(meeting)}.`);
  table(parent, [
    column("Rank", (design) => design.rank, String),
    column("Area, mm²", (design) => design.area_mm2, rounded),
    ...(rates ? [
      column("Duty", (design) => design.duty, figure),
      column("Watts, on average", (design) => design.average_watts, figure),
    ] : []),
    column("Frames a second, at least", (design) => design.fps, figure),
    column("Watts, at most", (design) => design.estimated_watts, figure),
    ...axes,
    column("Misses", (design) => design.misses.map(({ text }) => text).join("; ")),
    ...(designs.some(({ forEnergy }) => forEnergy.length > 0)
      ? [column("Compiled for energy", (design) => design.forEnergy.join("; "))] : []),
    ...(designs.some(({ assumes }) => assumes.length > 0)
      ? [column("Assumes", (design) => design.assumes.join("; "))] : []),
  ], designs.map((design, index) => ({ ...design, rank: index + 1 })), 5);
}
