// When each unit was busy. The spans are painted straight onto the chart's axes, since there are
// too many for a bar each.

const BAR_HEIGHT = 20;
const LEAST_VIEW_CYCLES = 10;

// Each move gives the new view's ends, as shares of the present view.
const MOVES = [
  { label: "Zoom in", keys: ["+", "="], ends: [0.25, 0.75] },
  { label: "Zoom out", keys: ["-"], ends: [-0.5, 1.5] },
  { label: "Earlier", keys: ["ArrowLeft"], ends: [-0.5, 0.5] },
  { label: "Later", keys: ["ArrowRight"], ends: [0.5, 1.5] },
  { label: "Reset", keys: ["Home", "0"], ends: [-Infinity, Infinity] },
];

// Cuts the cycles from min to max into equal slices. Gives the share of each in which the unit is
// busy, and the layer that has the most of it. The gaps in a merged span count as spread evenly.
function occupancy(run, unit, { min, max }, count) {
  const slices = Array.from({ length: count }, () => ({ share: 0, most: 0 }));
  const cycles = (max - min) / count;
  run.activity[unit].forEach(([start, end, layer], index) => {
    const density = 1 - run.activity_idle_cycles[unit][index] / (end - start);
    const [from, to] = [start, end].map((cycle) => (cycle - min) / cycles);
    for (let place = Math.max(Math.floor(from), 0); place < Math.min(to, count); place++) {
      const part = density * (Math.min(to, place + 1) - Math.max(from, place));
      slices[place].share += part;
      if (part > slices[place].most) Object.assign(slices[place], { most: part, layer });
    }
  });
  return slices;
}

function layerColour(run, layer, chosen) {
  if (chosen !== undefined && layer !== chosen) return "#c9d0d8";
  return run.layers[layer]?.lowering ? "#c8453b" : ["#2667b5", "#7fb0e6"][layer % 2];
}

// A column of pixels is as high as the unit is busy in it, so the painted area is the busy time.
function spanPainter(run, units, selection) {
  const afterDatasetsDraw = ({ ctx, chartArea: { left, top, width, height }, scales: { x, y } }) => {
    const count = Math.max(Math.round(width), 1);
    units.forEach((unit, row) => {
      const floor = y.getPixelForValue(row) + BAR_HEIGHT / 2;
      occupancy(run, unit, x, count).forEach(({ share, layer }, place) => {
        ctx.fillStyle = layerColour(run, layer, selection.layer);
        ctx.fillRect(Math.round(left) + place, floor, 1, -BAR_HEIGHT * share);
      });
    });
    if (!selection.ends) return;
    ctx.fillStyle = "#1d273330";
    ctx.fillRect(selection.ends[0], top, selection.ends[1] - selection.ends[0], height);
  };
  return { id: "spans", afterDatasetsDraw };
}

// A mouse, a pen or a finger drags across the cycles to show.
function followPointer(view, run, units, { readout, selection, show }) {
  const { canvas } = view;
  const cycleAt = (offset) => view.scales.x.getValueForPixel(offset);
  const select = (ends) => {
    selection.ends = ends;
    view.draw();
  };
  const describe = ({ offsetX, offsetY }) => {
    const unit = units[view.scales.y.getValueForPixel(offsetY)];
    const cycle = cycleAt(offsetX);
    const span = run.activity[unit]?.find(([start, end]) => start <= cycle && cycle < end);
    readout.textContent = span
      ? `${unit}: ${run.layers[span[2]]?.name}, cycles ${grouped(span[0])} to ${grouped(span[1])}`
      : "Point at a span for its layer.";
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    select([event.offsetX, event.offsetX]);
    describe(event);
  };
  canvas.onpointermove = (event) =>
    (selection.ends ? select([selection.ends[0], event.offsetX]) : describe(event));
  canvas.onpointercancel = () => select(null);
  canvas.onpointerup = () => {
    const ends = selection.ends;
    select(null);
    if (!ends || Math.abs(ends[1] - ends[0]) <= 4) return;
    const { min, max } = view.scales.x;
    show(...ends.map((end) => Math.min(Math.max(cycleAt(end), min), max)).sort(ascending));
  };
}

function addMoves(controls, view, show) {
  const make = ({ ends }) => {
    const { min, max } = view.scales.x;
    show(...ends.map((share) => min + share * (max - min)));
  };
  for (const move of MOVES) add(controls, "button", move.label).onclick = () => make(move);
  view.canvas.tabIndex = 0;
  view.canvas.onkeydown = (event) => {
    const move = MOVES.find(({ keys }) => keys.includes(event.key));
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    make(move);
  };
}

// Whole cycles within the run.
function fittedView(run, start, end) {
  const width = Math.min(Math.max(Math.round(end - start), LEAST_VIEW_CYCLES), run.cycles);
  const min = Math.min(Math.max(Math.round(start), 0), run.cycles - width);
  return [min, min + width];
}

// The first core's activity is the run's own, and each other core has its own beside its figures.
const coresOf = (run) => [run, ...run.cores.slice(1)];

// A layer's extent begins with its first load, which may be long before its turn. So its view begins
// with its first arithmetic, or earlier if the chip waited for it. One that only moves data is shown whole.
function layerViews(run) {
  const starts = run.layers.map((layer) => (layer.compute_cycles + layer.vector_operations > 0 ? Infinity : 0));
  for (const { activity } of coresOf(run)) {
    for (const [start, , layer] of [...activity.conv, ...activity.vector]) starts[layer] = Math.min(starts[layer], start);
  }
  return run.layers.map(({ name, cycles }, layer) => {
    const [first, end] = run.layer_extents[layer] ?? [0, 0];
    return { name, layer, ends: [Math.max(first, Math.min(starts[layer], end - cycles)), end] };
  }).filter(({ ends }) => ends[1] > ends[0]);
}

// The menu names what is drawn, however the view came about. Returns the function that tells it,
// which gives the layer that is shown, if one is.
function viewMenu(controls, run, show) {
  const views = [{ name: "The whole run", ends: [0, run.cycles] }, ...run.layer_views];
  const select = add(add(controls, "label", "Show "), "select");
  for (const { name } of views) add(select, "option", name);
  const other = add(select, "option");
  select.oninput = () => show(...views[select.selectedIndex].ends);
  return ([min, max]) => {
    const isDrawn = (view) => view && fittedView(run, ...view.ends).join() === `${min},${max}`;
    const index = isDrawn(views[select.selectedIndex]) ? select.selectedIndex : views.findIndex(isDrawn);
    Object.assign(other, { textContent: `Cycles ${grouped(min)} to ${grouped(max)}`, hidden: index >= 0 });
    other.disabled = other.hidden;
    select.selectedIndex = index >= 0 ? index : views.length;
    return views[index]?.layer;
  };
}

// Cycles of one run mean nothing in another.
const forgetZoom = () => saveViewSetting("Cycles");

function turnsSentence(layer, [start, end]) {
  return layer && end - start > 1.5 * Math.max(layer.cycles, LEAST_VIEW_CYCLES)
    ? ` ${layer.name} works alongside other layers, so only ${grouped(layer.cycles)} of these cycles count as its own.` : "";
}

// With several cores, the chart has only some of the units.
function elsewhereSentence({ layers, activity, cores_activity }, layer) {
  const unitsIn = (tracks) => Object.keys(tracks).filter((unit) => tracks[unit].some((span) => span[2] === layer));
  if (layer === undefined || unitsIn(activity).length > 0) return "";
  return ` ${layers[layer].name} runs on ${listed(distinct(cores_activity.flatMap(unitsIn)))}; choose one under Units.`;
}

function timelineChart(node, run) {
  const units = Object.keys(run.activity);
  const controls = add(node, "div", "", "controls");
  const x = axis("Cycle", { min: 0, max: run.cycles });
  x.ticks = { callback: grouped, maxRotation: 0, includeBounds: false, precision: 0 };
  const y = { type: "category", labels: units, offset: true, grid: { display: false }, ticks: { autoSkip: false } };
  const selection = {};
  const view = chart(node, "Timeline", 70 + 28 * units.length, {
    type: "scatter",
    options: { scales: { x, y }, events: [] },
    plugins: [spanPainter(run, units, selection)],
  });
  view.canvas.classList.add("draggable");
  const busy = add(node, "p", "", "note busy");
  const draw = (ends) => {
    const range = { min: ends[0], max: ends[1] };
    Object.assign(view.options.scales.x, range);
    selection.layer = nameView(ends);
    view.update();
    const shares = units.map((unit) => `${unit}: ${percent(occupancy(run, unit, range, 1)[0].share)}`);
    busy.textContent = `Busy in this view: ${shares.join("; ")}.` +
      (elsewhereSentence(run, selection.layer) || turnsSentence(run.layers[selection.layer], ends));
  };
  const show = (start, end) => {
    const ends = fittedView(run, start, end);
    saveViewSetting("Cycles", ends[1] - ends[0] < run.cycles ? ends.join("-") : undefined);
    draw(ends);
  };
  const nameView = viewMenu(controls, run, show);
  addMoves(controls, view, show);
  const readout = add(node, "p", "Point at a span for its layer.", "note screen-only");
  followPointer(view, run, units, { readout, selection, show });
  const saved = /^(\d+)-(\d+)$/.exec(viewSetting("Cycles"))?.slice(1).map(Number);
  draw(fittedView(run, ...(saved ?? [0, run.cycles])));
}

// Each choice is a list of rows. All the units of all the cores would be too many to read or to print.
function rowChoices(run) {
  const rows = coresOf(run).flatMap((core, number) => Object.keys(core.activity)
    .filter((unit) => core.activity[unit].length > 0).map((unit) => ({ core, number, unit, label: unit })));
  if (run.cores.length < 2) return { all: rows };
  return Object.fromEntries([
    ...groupedBy(rows, ({ unit }) => unit)
      .map((own) => [`${own[0].unit} of each core`, own.map((row) => ({ ...row, label: `core ${row.number}` }))]),
    ...groupedBy(rows, ({ number }) => number).map((own) => [`all of core ${own[0].number}`, own]),
  ]);
}

function timeline(parent, run) {
  if (!Object.values(run.activity ?? {}).some((spans) => spans.length > 0)) return;
  const node = section(parent, "Timeline", "When each unit is busy: conv is the array of multipliers, and move copies " +
    "on the chip. A bar's height is the busy share of that time. Layers alternate in shade, and rewritten ones are " +
    "red. When one layer is shown, the others are grey.");
  add(node, "p", "Drag across the chart to zoom, or focus it and press +, − and the arrow keys.", "note screen-only");
  const choices = rowChoices(run);
  const names = Object.keys(choices);
  const controls = add(node, "div", "", "controls");
  const chosen = names.length > 1 && menu(controls, "Units", names, Math.max(names.indexOf("conv of each core"), 0));
  redrawn(node, controls, (part) => {
    const tracks = (field) => Object.fromEntries(
      choices[chosen.value ?? names[0]].map(({ core, unit, label }) => [label, core[field][unit]]));
    timelineChart(part, {
      ...run, layer_views: layerViews(run), cores_activity: coresOf(run).map(({ activity }) => activity),
      activity: tracks("activity"), activity_idle_cycles: tracks("activity_idle_cycles"),
    });
  });
}
