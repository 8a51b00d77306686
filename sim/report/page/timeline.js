// When each unit was busy. The spans are painted straight onto the chart's axes, since there are
// too many for a bar each.

function spanPainter(run, units) {
  const afterDatasetsDraw = ({ ctx, scales: { x, y } }) => {
    units.forEach((unit, row) => {
      const top = y.getPixelForValue(row) - 10;
      for (const [start, end, layer] of run.activity[unit]) {
        if (end <= x.min || start >= x.max) continue;
        const left = x.getPixelForValue(Math.max(start, x.min));
        const right = x.getPixelForValue(Math.min(end, x.max));
        ctx.fillStyle = run.layers[layer]?.lowering ? "#c8453b" : ["#2667b5", "#7fb0e6"][layer % 2];
        ctx.fillRect(left, top, Math.max(right - left, 0.25), 20);
      }
    });
  };
  return { id: "spans", afterDatasetsDraw };
}

// The first and last cycle in which any unit works for the layer.
function layerExtent(run, index) {
  const spans = Object.values(run.activity).flat().filter((span) => span[2] === index);
  if (spans.length === 0) return [0, run.cycles];
  return [least(spans, (span) => span[0])[0], greatest(spans, (span) => span[1])[1]];
}

function followPointer(view, run, units, readout, show) {
  const cycleAt = (event) => view.scales.x.getValueForPixel(event.offsetX);
  let pressed = null;
  view.canvas.onpointerdown = (event) => (pressed = event);
  view.canvas.onpointerup = (event) => {
    if (pressed && Math.abs(event.clientX - pressed.clientX) > 4) {
      show(...[cycleAt(pressed), cycleAt(event)].sort(ascending));
    }
    pressed = null;
  };
  view.canvas.onpointermove = (event) => {
    const cycle = cycleAt(event);
    const unit = units[view.scales.y.getValueForPixel(event.offsetY)];
    const span = run.activity[unit]?.find(([start, end]) => start <= cycle && cycle < end);
    readout.textContent = span
      ? `${unit}: ${run.layers[span[2]]?.name}, cycles ${grouped(span[0])} to ${grouped(span[1])}`
      : "Point at a span for its layer.";
  };
}

function timeline(parent, run) {
  const units = Object.keys(run.activity ?? {}).filter((unit) => run.activity[unit].length > 0);
  if (units.length === 0) return;
  const node = section(parent, "Timeline", "When each unit is busy. Layers alternate in shade, " +
    "and rewritten ones are red. In a long run, close spans are merged. Drag across it to zoom.");
  const controls = add(node, "div", "", "controls");
  const x = axis("Cycle", { min: 0, max: run.cycles });
  x.ticks = { callback: grouped, maxRotation: 0, includeBounds: false, precision: 0 };
  const y = { type: "category", labels: units, offset: true, grid: { display: false } };
  const view = chart(node, "Timeline", 70 + 28 * units.length, {
    type: "scatter",
    options: { scales: { x, y }, events: [] },
    plugins: [spanPainter(run, units)],
  });
  const show = (start, end) => {
    const width = Math.min(Math.max(end - start, 10), run.cycles);
    const min = Math.min(Math.max(start, 0), run.cycles - width);
    Object.assign(view.options.scales.x, { min, max: min + width });
    view.update();
  };
  const layer = menu(controls, "Show", ["The whole run", ...run.layers.map(({ name }) => name)]);
  layer.oninput = () => show(...layerExtent(run, layer.selectedIndex - 1));
  // Each move is the new view's ends, as shares of the present view.
  const moves = {
    "Zoom in": [0.25, 0.75], "Zoom out": [-0.5, 1.5], Earlier: [-0.5, 0.5], Later: [0.5, 1.5],
  };
  for (const [label, ends] of Object.entries(moves)) {
    add(controls, "button", label).onclick = () => {
      const { min, max } = view.scales.x;
      show(...ends.map((share) => min + share * (max - min)));
    };
  }
  add(controls, "button", "Reset").onclick = () => {
    layer.selectedIndex = 0;
    show(0, run.cycles);
  };
  const readout = add(node, "p", "Point at a span for its layer.", "note screen-only");
  followPointer(view, run, units, readout, show);
}
